/** The saves that other programs have written over. See `server/documents/recovery.py`. */

import type { JupyterFrontEnd } from '@jupyterlab/application';
import { InputDialog, Notification } from '@jupyterlab/apputils';
import type { NotebookPanel } from '@jupyterlab/notebook';

import { Command } from '../context';

const ERROR_MS = 6000;
const WHEN = new Intl.DateTimeFormat(undefined, {
  weekday: 'short',
  hour: 'numeric',
  minute: '2-digit',
  second: '2-digit'
});

export interface Save {
  id: string;
  /** In seconds. */
  time: number;
  /** Whether the write was no ordinary edit, and the person has yet to hear of it. */
  is_news: boolean;
}

export type RecoveryFrame =
  { type: 'overwritten'; saves: Save[] } | { type: 'recovered'; copy?: string; message?: string };

export class OverwrittenSaves {
  /** By the notebook's path. */
  private readonly saves = new Map<string, Save[]>();
  private readonly notices = new Map<string, { save: string; id: string }>();

  constructor(
    private readonly app: JupyterFrontEnd,
    private readonly tell: (frame: object) => void
  ) {
    const current = () => (app.shell.currentWidget as NotebookPanel | null)?.context?.localPath;
    app.commands.addCommand(Command.openOverwritten, {
      label: 'Open Overwritten Save',
      caption: 'Open a copy of a save that another program has written over',
      isEnabled: () => !!this.saves.get(current() ?? '')?.length,
      describedBy: { args: { type: 'object', properties: {} } },
      execute: () => this.choose(current() ?? '')
    });
  }

  async take(path: string, frame: RecoveryFrame): Promise<void> {
    if (frame.type === 'overwritten') {
      this.saves.set(path, frame.saves);
      const news = frame.saves.find(save => save.is_news);
      if (news) this.notify(path, news);
    } else if (frame.copy) {
      await this.app.commands.execute('docmanager:open', { path: frame.copy });
    } else {
      Notification.error(`The save could not be opened. ${frame.message}`, { autoClose: ERROR_MS });
    }
  }

  /** The server takes a tab's word only about its open notebooks. */
  keepOnly(paths: string[]): void {
    for (const path of [...this.saves.keys()].filter(path => !paths.includes(path))) {
      this.dismiss(path);
      this.saves.delete(path);
    }
  }

  private notify(path: string, { id: save, time }: Save): void {
    this.tell({ type: 'told', path });
    if (this.notices.get(path)?.save === save) return;
    this.dismiss(path);
    const callback = () => this.tell({ type: 'recover', path, save });
    const id = Notification.info(
      `Another program removed text that you saved in ${path} (${when(time)}).`,
      { autoClose: false, actions: [{ label: 'Open That Save', callback }] }
    );
    this.notices.set(path, { save, id });
  }

  private dismiss(path: string): void {
    const notice = this.notices.get(path);
    if (notice) Notification.dismiss(notice.id);
    this.notices.delete(path);
  }

  private async choose(path: string): Promise<void> {
    const saves = this.saves.get(path) ?? [];
    const items = saves.map(({ time }, place) => `${place + 1}. Saved ${when(time)}`);
    const question = { title: 'Open Overwritten Save', items, okLabel: 'Open a Copy' };
    const chosen = items.length > 1 ? (await InputDialog.getItem(question)).value : items[0];
    if (!chosen) return;
    const save = saves[items.indexOf(chosen)]!.id;
    // Its button would only make a second copy.
    if (this.notices.get(path)?.save === save) this.dismiss(path);
    this.tell({ type: 'recover', path, save });
  }
}

function when(seconds: number): string {
  return WHEN.format(seconds * 1000);
}
