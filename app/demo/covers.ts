import sharp from "sharp";

const [WIDTH, HEIGHT] = [1200, 750];
const RIDGES = 5;
/** Steps of this many degrees never come back to a colour. */
const GOLDEN_ANGLE = 137.5;

/** A JPEG of hills under a low sun, in other colours and shapes for each seed. It has no text, so it needs no font. */
export function drawCover(seed: number): Promise<Buffer> {
  const hue = 200 + seed * GOLDEN_ANGLE;
  const colour = (turn: number, saturation: number, lightness: number) =>
    `hsl(${Math.round(hue + turn) % 360}, ${saturation}%, ${lightness}%)`;

  const ridges = Array.from({ length: RIDGES }, (_, ridge) => {
    const phase = seed * 2.3 + ridge * 1.9;
    const crest = Array.from({ length: WIDTH / 10 + 1 }, (_, step) => {
      const y = 370 + ridge * 72 + 46 * Math.sin(step / (15 + ridge * 3) + phase) + 14 * Math.sin(step / 6 + phase * 2);
      return `${step * 10},${y.toFixed(1)}`;
    });
    const fill = colour(24 - ridge * 8, 34 + ridge * 2, 64 - ridge * 11);
    return `<polygon points="0,${HEIGHT} ${crest.join(" ")} ${WIDTH},${HEIGHT}" fill="${fill}"/>`;
  });

  const svg = `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${HEIGHT}">
    <linearGradient id="sky" x2="0" y2="0.6">
      <stop stop-color="${colour(0, 52, 72)}"/><stop offset="1" stop-color="hsl(32, 90%, 88%)"/>
    </linearGradient>
    <rect width="100%" height="100%" fill="url(#sky)"/>
    <circle cx="${240 + ((seed * 277) % 720)}" cy="${230 + ((seed * 53) % 90)}" r="84" fill="#fffaf0" opacity="0.9"/>
    ${ridges.join("")}
  </svg>`;
  return sharp(Buffer.from(svg)).jpeg({ quality: 88 }).toBuffer();
}
