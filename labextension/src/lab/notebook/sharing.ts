/** Shares this tab's open notebooks with agents. It only wires the parts together. */

import type { JupyterFrontEnd } from '@jupyterlab/application';
import type { INotebookTracker, NotebookPanel } from '@jupyterlab/notebook';

import type { Store } from '../../api';
import { watchFiles } from '../watching';
import { Cards } from './cards';
import { Refusal } from './cells';
import type { Mark } from './marks';
import { OverwrittenSaves, type RecoveryFrame } from './overwritten';
import { ShownNotebook, type Call } from './shown';
import { TabSocket } from './socket';

const AUTOSAVE = 'docmanager:toggle-autosave';

/** See `server/documents/tabs.py`. */
type Frame = { path: string; file: string } & (
  | (Call & { id: number })
  | { type: 'opened' | 'marks'; marks: Record<string, Mark> }
  | { type: 'undone'; cells: string[] | null }
  | RecoveryFrame
  | { type: 'saved' }
  | { type: 'error' }
);

export function shareNotebooks(app: JupyterFrontEnd, store: Store, tracker: INotebookTracker) {
  const { contents } = app.serviceManager;
  const cards = new Cards(store);
  let shown: ShownNotebook[] = [];
  const socket = new TabSocket<Frame>(store, announce, frame => void take(frame));
  const around = {
    contents,
    autosaves: () => app.commands.isToggled(AUTOSAVE),
    tell: (frame: object) => socket.send(frame)
  };
  const overwritten = new OverwrittenSaves(app, around.tell);

  function announce(): void {
    const paths = shown.map(({ path }) => path);
    overwritten.keepOnly(paths);
    socket.want(shown.length > 0);
    socket.send({ type: 'opened', paths });
    for (const { drafts } of shown) drafts.send();
    cards.draw(shown);
  }

  async function add(panel: NotebookPanel): Promise<void> {
    const { context } = panel;
    await context.ready;
    // A notebook on another drive, such as a cloud's, is not one of the server's files.
    if (panel.isDisposed || !['', 'RTC'].includes(contents.driveName(context.path))) return;
    let notebook = shown.find(other => other.context === context);
    if (!notebook) {
      shown.push((notebook = new ShownNotebook(context, around)));
      context.pathChanged.connect(announce);
      context.model.cells.changed.connect(() => queueMicrotask(() => cards.draw(shown)));
    }
    notebook.add(panel);
    panel.disposed.connect(() => {
      shown = shown.filter(({ panels }) => panels.length);
      announce();
    });
    announce();
  }

  async function take(frame: Frame): Promise<void> {
    if (frame.type === 'error') return console.warn(frame);
    const notebook = shown.find(({ path }) => path === frame.path);
    if (!('id' in frame)) {
      if (!notebook) return;
      if (frame.type === 'overwritten' || frame.type === 'recovered') {
        return overwritten.take(frame.path, frame);
      }
      if (frame.type === 'undone') {
        await notebook.follower.catchUp().catch(console.warn);
        return notebook.marks.remove(frame.cells);
      }
      if (frame.type !== 'saved') notebook.marks.set(frame.marks);
      if (frame.type === 'marks') return;
      notebook.file = frame.file;
      cards.draw(shown);
      // When it is opened too: the file may have changed since this tab read it.
      return notebook.follower.catchUp().catch(console.warn);
    }
    try {
      if (!notebook) throw new Refusal(408, 'The notebook has been closed.');
      socket.send({ type: 'answer', id: frame.id, result: await notebook.answer(frame) });
    } catch (error) {
      const { status, message } =
        error instanceof Refusal ? error : new Refusal(500, `The user's tab failed: ${error}`);
      socket.send({ type: 'answer', id: frame.id, status, message });
    }
  }

  document.addEventListener('visibilitychange', () => shown.forEach(one => one.drafts.flush()));
  tracker.forEach(add);
  tracker.widgetAdded.connect((_, panel) => add(panel));
  store.watch(() => cards.draw(shown));
  watchFiles(
    store,
    () =>
      shown.filter(one => !one.context.model.collaborative && one.panels.some(p => p.isVisible)),
    notebook => notebook.follower.look()
  );
}
