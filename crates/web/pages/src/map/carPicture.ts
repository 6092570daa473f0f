export const CAR_PIXEL_RATIO = 3;

/** A car from above, facing north. */
export function carPicture(colour: string): HTMLCanvasElement {
  const canvas = Object.assign(document.createElement("canvas"), {
    width: 24 * CAR_PIXEL_RATIO,
    height: 40 * CAR_PIXEL_RATIO,
  });
  const pen = canvas.getContext("2d", { willReadFrequently: true });
  if (!pen) return canvas;
  const box = (fill: string, x: number, y: number, width: number, height: number, radii: number[]): void => {
    pen.beginPath();
    pen.roundRect(x, y, width, height, radii);
    pen.fillStyle = fill;
    pen.fill();
  };
  pen.scale(CAR_PIXEL_RATIO, CAR_PIXEL_RATIO);
  Object.assign(pen, { shadowColor: "#0006", shadowBlur: 7 });
  box("#fff", 3, 3, 18, 34, [8, 8, 6, 6]);
  pen.shadowBlur = 0;
  box(colour, 4.5, 4.5, 15, 31, [7, 7, 4.5, 4.5]);
  box("#10201cc0", 6.5, 12, 11, 5.5, [4, 4, 1, 1]);
  box("#10201cc0", 7, 27.5, 10, 3.5, [1, 1, 3, 3]);
  return canvas;
}
