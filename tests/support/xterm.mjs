// The other half of xterm.py: a line of JSON in, a line of JSON out.
import { createRequire } from 'node:module';
import { createInterface } from 'node:readline';

import { adoptModelWidths } from '../../labextension/src/views/terminal/widths.ts';

const require = createRequire(new URL('../../labextension/', import.meta.url));
const { Terminal } = require('@xterm/headless');

const FLAGS = ['Bold', 'Dim', 'Italic', 'Blink', 'Invisible'];
const FLAGS_ON_SPACES = ['Underline', 'Inverse', 'Strikethrough', 'Overline'];

function colour(name, isDefault, isRgb, value) {
  return isDefault ? [] : [isRgb ? `${name}#${value.toString(16)}` : `${name}${value}`];
}

/** What can be seen of a cell's attributes, as words. */
function look(terminal, cell, isSpace) {
  const words = FLAGS_ON_SPACES.filter(flag => cell[`is${flag}`]());
  if (!isSpace || words.length) {
    words.push(...FLAGS.filter(flag => cell[`is${flag}`]()));
    words.push(...colour('fg', cell.isFgDefault(), cell.isFgRGB(), cell.getFgColor()));
  }
  words.push(...colour('bg', cell.isBgDefault(), cell.isBgRGB(), cell.getBgColor()));
  if (cell.hasExtendedAttrs()) {
    const { urlId, underlineStyle } = cell.extended;
    if (urlId) words.push(terminal._core._oscLinkService.getLinkData(urlId)?.uri);
    else if (underlineStyle > 1) words.push(`line${underlineStyle}`);
  }
  return words.join(' ');
}

/** Each row as its text, with `{look}` wherever that changes. */
function rowsOf(terminal, buffer) {
  const rows = [];
  const cell = buffer.getNullCell();
  for (let y = 0; y < buffer.length; y++) {
    const line = buffer.getLine(y);
    let [row, last] = ['', ''];
    for (let x = 0; x < terminal.cols; x += cell.getWidth() || 1) {
      const text = line.getCell(x, cell).getChars() || ' ';
      const now = look(terminal, cell, text === ' ');
      row += (now === last ? '' : `{${now}}`) + text;
      last = now;
    }
    rows.push(last ? row : row.replace(/ +$/, ''));
  }
  return rows;
}

function describe(terminal) {
  const { active, normal } = terminal.buffer;
  const { buffer, coreService, coreMouseService } = terminal._core;
  const rows = rowsOf(terminal, normal);
  return {
    history: rows.slice(0, normal.baseY),
    primary: rows.slice(normal.baseY),
    alternate: active === normal ? null : rowsOf(terminal, active),
    continued: rows.flatMap((_, y) => (normal.getLine(y).isWrapped ? [y] : [])),
    cursor: [active.cursorX, active.cursorY],
    modes: {
      ...terminal.modes,
      hidden: coreService.isCursorHidden,
      shape: [coreService.decPrivateModes.cursorStyle, coreService.decPrivateModes.cursorBlink],
      blink: terminal.options.cursorBlink,
      newLine: terminal.options.convertEol,
      mouseEncoding: coreMouseService.activeEncoding,
      region: [buffer.scrollTop, buffer.scrollBottom]
    }
  };
}

async function answer({ cols = 80, rows = 24, outputs, widths }) {
  const options = { cols, rows, scrollback: 10000, allowProposedApi: true, logLevel: 'off' };
  const windowOptions = { getWinSizeChars: true, pushTitle: true, popTitle: true };
  const terminal = new Terminal({ ...options, windowOptions });
  adoptModelWidths(terminal);
  if (widths) {
    const { unicodeService } = terminal._core;
    return Array.from({ length: 0x110000 }, (_, code) => unicodeService.wcwidth(code)).join('');
  }
  const heard = { title: '', replies: '' };
  terminal.onTitleChange(title => (heard.title = title));
  terminal.onData(data => (heard.replies += data));
  for (const output of outputs) terminal.write(Buffer.from(output, 'base64'));
  await new Promise(done => terminal.write('', done));
  const state = { ...describe(terminal), ...heard };
  terminal.dispose();
  return state;
}

// Node would print the line that threw, which is all of xterm.js.
process.on('uncaughtException', error => {
  console.error(error.stack);
  process.exit(1);
});

for await (const line of createInterface({ input: process.stdin })) {
  console.log(JSON.stringify(await answer(JSON.parse(line))));
}
