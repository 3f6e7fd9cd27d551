/** Parts of a notebook, as text for an agent. Each is undefined if the cell has no such part. */

import type { Cell, CodeCellModel } from '@jupyterlab/cells';
import type { IError } from '@jupyterlab/nbformat';

import { withoutColours } from '../../views/colours';

const MAX_ERROR_LENGTH = 6000;

export function quoteCell(cell: Cell, notebook: string): string | undefined {
  const source = cell.model.sharedModel.getSource();
  return source.trim() ? `The ${nameOf(cell, notebook)}:\n${fenced(source)}` : undefined;
}

/** In the cell's editor, or else in what it shows. */
export function quoteSelection(cell: Cell, notebook: string): string | undefined {
  const { editor } = cell;
  const range = editor?.getSelection();
  const ends =
    editor && range ? [range.start, range.end].map(at => editor.getOffsetAt(at)) : [0, 0];
  const shown = getSelection();
  const text =
    (shown && cell.node.contains(shown.anchorNode) && !editor?.host.contains(shown.anchorNode)
      ? shown.toString()
      : '') || cell.model.sharedModel.getSource().substring(ends[0]!, ends[1]);
  return text.trim() ? `From the ${nameOf(cell, notebook)}:\n${fenced(text)}` : undefined;
}

export function quoteError(cell: Cell, notebook: string): string | undefined {
  const outputs = cell.model.type === 'code' ? (cell.model as CodeCellModel).outputs.toJSON() : [];
  const error = outputs.findLast((output): output is IError => output.output_type === 'error');
  if (!error) return undefined;
  const text = error.traceback.join('\n') || `${error.ename}: ${error.evalue}`;
  const end = withoutColours(text).slice(-MAX_ERROR_LENGTH);
  return `${quoteCell(cell, notebook) ?? ''}\nIt failed with:\n${fenced(end)}`.trim();
}

function nameOf(cell: Cell, notebook: string): string {
  return `cell of ${notebook} with the id ${cell.model.id}`;
}

function fenced(text: string): string {
  const runs = text.match(/`+/g) ?? [];
  const fence = '`'.repeat(runs.reduce((longest, run) => Math.max(longest, run.length + 1), 3));
  return `${fence}\n${text.trimEnd()}\n${fence}`;
}
