// What the viewer uses of Chart.js 3, which a script tag makes global.
declare class Chart {
  constructor(canvas: HTMLCanvasElement, configuration: object);
  canvas: HTMLCanvasElement;
  chartArea: { left: number; top: number; width: number; height: number };
  data: { datasets: object[] };
  options: object;
  resize(width: number, height: number): void;
  update(): void;
  destroy(): void;
}
