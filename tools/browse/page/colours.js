// Colour maps. Both change evenly in lightness, and suit the common kinds of colour blindness.

/** @typedef {[number, number, number]} Colour */

export const SHADES = 256;

/** @param {Colour[]} stops @returns {Colour[]} */
function blend(stops) {
  return Array.from({ length: SHADES }, (_, shade) => {
    const at = (shade / (SHADES - 1)) * (stops.length - 1);
    const below = Math.min(Math.floor(at), stops.length - 2);
    const mix = (/** @type {number} */ i) =>
      Math.round(stops[below][i] + (stops[below + 1][i] - stops[below][i]) * (at - below));
    return [mix(0), mix(1), mix(2)];
  });
}

export const RISING = blend([[36, 18, 84], [52, 66, 140], [38, 118, 148], [40, 166, 132], [128, 204, 84], [250, 232, 60]]);

/** For differences: 0 is in the middle. */
export const DIVERGING = blend([[24, 72, 160], [120, 168, 220], [240, 240, 238], [236, 160, 92], [160, 64, 8]]);

/**
 * What no scale has a place for.
 * @type {{name: string, colour: Colour}[]}
 */
export const SPECIALS = [
  { name: 'NaN', colour: [255, 40, 130] },
  { name: '+inf', colour: [255, 176, 208] },
  { name: '−inf', colour: [128, 128, 128] },
];

/** @param {number} value which is not finite */
export const specialOf = (value) => SPECIALS[Number.isNaN(value) ? 0 : 1 + Number(value < 0)];

/** @param {Colour} colour */
export const css = (colour) => `rgb(${colour.join(' ')})`;
