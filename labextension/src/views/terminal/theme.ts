/** The terminal takes its colours and font from its element's style. */

import type { ITheme } from '@xterm/xterm';

const NAMES = ['black', 'red', 'green', 'yellow', 'blue', 'magenta', 'cyan', 'white'];
// Each row is the eight colours, then their bright forms.
const PALETTES = {
  light:
    '212121 c62828 2e7d32 8d6e00 1565c0 8e24aa 00838f bdbdbd ' +
    '616161 e53935 388e3c a87f00 1976d2 ab47bc 0097a7 fafafa',
  dark:
    '212121 ef5350 66bb6a fbc02d 42a5f5 ba68c8 26c6da e0e0e0 ' +
    '8a8a8a ff8a80 a5d6a7 ffee58 90caf9 e1bee7 80deea ffffff'
};

export interface Look {
  fontFamily: string;
  theme: ITheme & { foreground: string; background: string };
}

export function readLook(node: HTMLElement): Look {
  const style = getComputedStyle(node);
  const foreground = hex(style.color);
  const background = hex(style.backgroundColor);
  const green = (colour: string) => colour.slice(3, 5);
  const palette = PALETTES[green(background) < green(foreground) ? 'dark' : 'light'].split(' ');
  const colours = NAMES.flatMap((name, index) => [
    [name, `#${palette[index]}`],
    [`bright${name[0]!.toUpperCase()}${name.slice(1)}`, `#${palette[index + 8]}`]
  ]);
  const theme = {
    ...Object.fromEntries(colours),
    foreground,
    background,
    cursor: foreground,
    cursorAccent: background,
    selectionBackground: '#2196f355'
  };
  return { fontFamily: style.fontFamily, theme };
}

/** Lab marks its theme on the body; the phone follows the system's. */
export function watchLook(onChange: () => void, signal: AbortSignal): void {
  const observer = new MutationObserver(onChange);
  observer.observe(document.body, { attributeFilter: ['data-jp-theme-name'] });
  signal.addEventListener('abort', () => observer.disconnect());
  matchMedia('(prefers-color-scheme: dark)').addEventListener('change', onChange, { signal });
}

function hex(rgb: string): string {
  const parts = rgb.match(/[\d.]+/g)?.slice(0, 3) ?? [0, 0, 0];
  return `#${parts.map(part => Math.round(+part).toString(16).padStart(2, '0')).join('')}`;
}
