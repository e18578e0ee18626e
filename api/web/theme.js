/* Light or dark. This is a plain script, and not a module, so that it runs before the first paint.
 *
 * The page follows the system until a `themetoggle` event, and again once it is toggled back to the system's. */
(() => {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const ofSystem = () => (system.matches ? "dark" : "light");
  /** @type {string | null} */
  let chosen = null;

  function apply() {
    document.documentElement.dataset.theme = chosen || ofSystem();
    window.dispatchEvent(new Event("themechange"));
  }

  window.addEventListener("themetoggle", () => {
    const next = document.documentElement.dataset.theme === "dark" ? "light" : "dark";
    chosen = next === ofSystem() ? null : next;
    apply();
    try {
      localStorage.setItem("simqd.theme", chosen || "");
    } catch {
      // Storage is turned off, so the choice lasts as long as the page.
    }
  });
  system.addEventListener("change", apply);
  try {
    chosen = localStorage.getItem("simqd.theme");
  } catch {
    // As above.
  }
  apply();
})();
