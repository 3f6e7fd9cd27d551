/** Marks the cells that were changed for the person, until they look at them. */

import type { Notebook, NotebookPanel } from '@jupyterlab/notebook';

/** Another program has removed saved text from a `replaced` cell. A `restored` one has it back. */
export type Mark = 'changed' | 'replaced' | 'restored' | 'clash';

/** A pointer that rests on a cell for this long is looking at it. */
const REST_MS = 1500;

export class Marks {
  /** The server keeps those of the tools' changes, so that they outlast a reload. */
  private fromServer: Record<string, Mark> = {};
  private readonly fromMerges = new Map<string, Mark>();

  constructor(
    private readonly panels: () => NotebookPanel[],
    private readonly onSeen: (cell: string) => void
  ) {}

  set(marks: Record<string, Mark>): void {
    this.fromServer = marks;
    this.draw();
  }

  add(changed: string[], clashes: string[]): void {
    for (const id of changed) this.fromMerges.set(id, clashes.includes(id) ? 'clash' : 'changed');
    this.draw();
  }

  /** Null stands for all the cells. A clash keeps its mark, since it still needs a decision. */
  remove(cells: string[] | null): void {
    for (const id of cells ?? [...this.fromMerges.keys(), ...Object.keys(this.fromServer)]) {
      if (this.markOf(id) === 'clash') continue;
      this.fromMerges.delete(id);
      delete this.fromServer[id];
    }
    this.draw();
  }

  watch(notebook: Notebook): void {
    let timer: number | undefined;
    const cellAt = ({ target }: Event) =>
      notebook.widgets.find(cell => cell.node.contains(target as Node))?.model.id;
    const { node } = notebook;
    node.addEventListener('pointerup', event => this.see(cellAt(event)), true);
    node.addEventListener('keyup', () => this.see(notebook.activeCell?.model.id), true);
    node.addEventListener('pointerleave', () => clearTimeout(timer));
    node.addEventListener('pointermove', event => {
      clearTimeout(timer);
      // A clash needs a decision, so a passing look does not end its mark.
      const id = cellAt(event);
      if (this.markOf(id) === 'changed') timer = window.setTimeout(() => this.see(id), REST_MS);
    });
    // The notebook has made its new cells' widgets by the time that this is called.
    notebook.model!.cells.changed.connect(() => this.draw());
    this.draw();
  }

  private markOf(id = ''): Mark | undefined {
    const { fromMerges, fromServer } = this;
    const told = Object.hasOwn(fromServer, id) ? fromServer[id] : undefined;
    // What the server has found in the file is only a changed cell to this tab's merge.
    return told && told !== 'changed' ? told : (fromMerges.get(id) ?? told);
  }

  private see(id?: string): void {
    if (!id || !this.markOf(id)) return;
    this.fromMerges.delete(id);
    delete this.fromServer[id];
    this.onSeen(id);
    this.draw();
  }

  private draw(): void {
    for (const { model, node } of this.panels().flatMap(panel => panel.content.widgets)) {
      const mark = model && !model.isDisposed ? this.markOf(model.id) : undefined;
      if (!mark) delete node.dataset.agentMark;
      else if (node.dataset.agentMark !== mark) node.dataset.agentMark = mark;
    }
  }
}
