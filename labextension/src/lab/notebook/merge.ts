/** What changed in a notebook's file, cell by cell, and putting only that into the open notebook. */

import type { ICell, INotebookContent } from '@jupyterlab/nbformat';
import type { INotebookModel } from '@jupyterlab/notebook';
import { JSONExt, type JSONObject } from '@lumino/coreutils';

type Shared = INotebookModel['sharedModel'];

const idOf = (cell: ICell) => cell.id as string;
const byId = (cells: ICell[]) => new Map(cells.map(cell => [idOf(cell), cell]));
// A kernel's start sets these.
const KERNEL_KEYS = ['kernelspec', 'language_info'];

/** Before nbformat 4.5 cells have none, and one cannot be told from another. */
export function haveIds(...notebooks: INotebookContent[]): boolean {
  return notebooks.every(({ cells }) => cells.every(idOf));
}

/** Whether a person has made no difference between them. It needs no ids. */
export function areAlike(one: INotebookContent, other: INotebookContent): boolean {
  return (
    JSONExt.deepEqual(one.cells.map(essence), other.cells.map(essence)) &&
    changedKeys(one, other).every(key => KERNEL_KEYS.includes(key))
  );
}

/** The ids of the cells that were added, removed, changed or moved. */
export function changedCells(before: ICell[], after: ICell[]): Set<string> {
  const [was, is] = [byId(before), byId(after)];
  const changed = new Set([...was.keys()].filter(id => !is.has(id)));
  const oldOrder = [...was.keys()].filter(id => is.has(id));
  let stayed = 0;
  for (const [id, cell] of is) {
    const old = was.get(id);
    if (!old || oldOrder[stayed++] !== id || !JSONExt.deepEqual(essence(old), essence(cell))) {
      changed.add(id);
    }
  }
  return changed;
}

/** How many of the `changed` cells the user has edited or deleted since `saved`. */
export function clashes(open: Shared, saved: ICell[], changed: Set<string>): number {
  const sources = new Map(open.cells.map(cell => [cell.id, cell.getSource()]));
  return saved.filter(cell => changed.has(idOf(cell)) && sources.get(idOf(cell)) !== cell.source)
    .length;
}

/** Every other cell stays as it is, with its edits, and runs on if it is running. */
export function merge(open: Shared, saved: INotebookContent, file: INotebookContent): void {
  const changed = changedCells(saved.cells, file.cells);
  const placeOf = (id: string) => open.cells.findIndex(cell => cell.id === id);
  const inFile = byId(file.cells);
  for (const id of changed) {
    if (!inFile.has(id) && placeOf(id) >= 0) open.deleteCell(placeOf(id));
  }
  let next = 0;
  for (const [id, cell] of inFile) {
    const place = placeOf(id);
    if (changed.has(id)) {
      // A cell keeps its place among those that the user has added, and a new one follows them.
      next = Math.max(next, place);
      while (open.cells[next] && !inFile.has(open.cells[next]!.id)) next++;
      if (place >= 0) open.deleteCell(place);
      open.insertCell(place >= 0 && place < next ? next - 1 : next, cell);
    }
    next = placeOf(id) + 1 || next;
  }
  for (const key of changedKeys(saved, file)) {
    const value = file.metadata[key];
    if (value === undefined) open.deleteMetadata(key);
    else open.setMetadata(key, value);
  }
}

function changedKeys({ metadata: was }: INotebookContent, { metadata: is }: INotebookContent) {
  return Object.keys({ ...was, ...is }).filter(
    key => !JSONExt.deepEqual(was[key] ?? null, is[key] ?? null)
  );
}

/** Without what differs between a file and the same notebook in Lab. */
function essence(cell: ICell): JSONObject {
  const copy = JSON.parse(JSON.stringify(cell));
  delete copy.id;
  delete copy.metadata?.trusted;
  if (!Object.keys(copy.attachments ?? {}).length) delete copy.attachments;
  return copy;
}
