// eslint-disable-next-line no-control-regex
const COLOUR_CODES = /\x1b\[[\d;]*m/g;

export function withoutColours(text: string): string {
  return text.replace(COLOUR_CODES, '');
}
