/**
 * Clickable addresses and paths. Agents break a long one, such as a login URL, with line ends of their own,
 * so a row that is full counts as continued whether or not the terminal wrapped it.
 */

import type { IBufferCellPosition, ILink, Terminal } from '@xterm/xterm';

import { findPlaces, type OpenFile } from '../paths';

const ADDRESS = /https?:\/\/[^\s"'`<>│]*[^\s"'`<>│.,;:!?]/g;
const MAX_ROWS = 60;
// How many blank columns an agent may keep at the right of a full row.
const MARGIN = 2;

export function makeLinks(xterm: Terminal, node: HTMLElement, openFile?: OpenFile): void {
  const behaviour = {
    activate: (_: MouseEvent, url: string) => void window.open(url, '_blank', 'noopener'),
    // The text of a program's own link (OSC 8) can be anything.
    hover: (_: MouseEvent, url: string) => node.setAttribute('title', url),
    leave: () => node.removeAttribute('title')
  };
  xterm.options.linkHandler = behaviour;
  xterm.registerLinkProvider({
    provideLinks(y, give) {
      const { text, cells } = paragraph(xterm, y - 1);
      const links = [...text.matchAll(ADDRESS)].map((match): ILink => {
        const url = withoutStrayBrackets(match[0]);
        const range = { start: cells[match.index]!, end: cells[match.index + url.length - 1]! };
        return { text: url, range, ...behaviour };
      });
      for (const { start, text: name, place } of openFile ? findPlaces(text) : []) {
        const range = { start: cells[start]!, end: cells[start + name.length - 1]! };
        links.push({ text: name, range, activate: () => openFile?.(place) });
      }
      give(links.filter(({ range }) => range.start.y <= y && y <= range.end.y));
    }
  });
}

/** The text of the rows that run on into row `y` or on from it, and where each character is. */
function paragraph(xterm: Terminal, y: number): { text: string; cells: IBufferCellPosition[] } {
  const buffer = xterm.buffer.active;
  const shown = (row: number) => buffer.getLine(row)?.translateToString(true) ?? '';
  const isFull = (row: number) =>
    /\S/.test(buffer.getLine(row)?.translateToString(true, xterm.cols - 1 - MARGIN) ?? '');
  const runsOn = (row: number) =>
    buffer.getLine(row + 1)?.isWrapped || (isFull(row) && !/^\s*https?:/.test(shown(row + 1)));

  let first = y;
  let last = y;
  while (first > 0 && y - first < MAX_ROWS && runsOn(first - 1)) first--;
  while (last < buffer.length - 1 && last - y < MAX_ROWS && runsOn(last)) last++;

  let text = '';
  const cells: IBufferCellPosition[] = [];
  for (let row = first; row <= last; row++) {
    const line = buffer.getLine(row)!;
    const chars = Array.from({ length: xterm.cols }, (_, x) => {
      const cell = line.getCell(x);
      return cell?.getWidth() ? cell.getChars() || ' ' : '';
    });
    const isInk = (char: string) => char.trim() !== '';
    const from = line.isWrapped ? 0 : Math.max(0, chars.findIndex(isInk));
    const to = buffer.getLine(row + 1)?.isWrapped ? xterm.cols : chars.findLastIndex(isInk) + 1;
    for (let x = from; x < to; x++) {
      text += chars[x];
      while (cells.length < text.length) cells.push({ x: x + 1, y: row + 1 });
    }
  }
  return { text, cells };
}

function withoutStrayBrackets(url: string): string {
  const opening = { ')': '(', ']': '[', '}': '{' }[url.at(-1)!];
  const stray = opening && url.split(opening).length < url.split(url.at(-1)!).length;
  return stray ? url.replace(/[.,;:!?]*[)\]}]$/, '') : url;
}
