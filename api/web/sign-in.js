/* Trading a token for a cookie. The token is sent once and kept nowhere. */
import { ApiError, messageOf, send } from "./api.js";
import { el, update } from "./dom.js";
import { field, notice, setTitle } from "./widgets.js";

/** @param {string} token */
async function signIn(token) {
  // fetch() would refuse such a header with the same error as for no connection.
  if (!/^[!-~]+$/.test(token)) throw new Error("That is not a token. A token is one word, of letters and digits.");
  await send("POST", "/v1/login", { headers: { Authorization: `Bearer ${token}` } });
  return send("GET", "/v1/me").catch((error) => {
    const isCookieLost = error instanceof ApiError && error.status === 401;
    throw isCookieLost ? new Error("The token is right, but the browser kept no cookie. Allow cookies here.") : error;
  });
}

/**
 * @param {string | undefined} reason why the user is asked again
 * @param {(user: import("./types.js").User) => void} enter
 */
export function signInPage(reason, enter) {
  setTitle("Sign in");
  const token = el("input", { id: "token", type: "password", autocomplete: "current-password", required: true });
  const message = el("div", { class: "stack", role: "alert" }, reason && notice("warning", "", reason));

  /** @param {Event} event */
  function onsubmit(event) {
    event.preventDefault();
    signIn(token.value.trim()).then(enter, (error) => {
      update(message, notice("failed", "", messageOf(error)));
      token.select();
    });
  }

  return el("form", { class: "sign-in card stack", onsubmit },
    el("img", { src: "/app/icon.svg", alt: "" }),
    el("div", null, el("h1", null, "Sign in to simqd"), el("p", { class: "muted" }, location.host)),
    message,
    // A password manager files the token under this name.
    el("input", { hidden: true, autocomplete: "username", value: "simqd" }),
    field("Token", token),
    el("button", { class: "primary" }, "Sign in"),
    el("small", { class: "muted" },
      "No token yet? An admin makes one on the box, with ", el("code", null, "simqd user add NAME"), "."));
}
