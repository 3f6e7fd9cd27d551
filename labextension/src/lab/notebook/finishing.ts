/** What is to happen when the cells that are running have finished. */

import type { JupyterFrontEnd } from '@jupyterlab/application';
import { InputDialog, Notification } from '@jupyterlab/apputils';
import type { INotebookTracker, NotebookPanel } from '@jupyterlab/notebook';

import { at, newId } from '../../api';
import { Command, type Context } from '../context';
import { reporting } from '../dialogs';
import { openWhenReady } from '../typeAhead';
import { findAgent } from './choice';

const MENU_RANK = 0.6;
const SHOWN_MS = 5000;

export function addFinishingCommands(
  app: JupyterFrontEnd,
  context: Context,
  tracker: INotebookTracker
): void {
  const { store, commands } = context;
  function add(command: string, label: string, run: (panel: NotebookPanel) => Promise<void>) {
    commands.addCommand(command, {
      label,
      // After a reload, Lab does not know that a kernel is busy. So it is enough that there is one.
      isEnabled: () => !!tracker.currentWidget?.sessionContext.session?.kernel,
      describedBy: { args: { type: 'object', properties: {} } },
      execute: () => reporting(label, () => run(tracker.currentWidget!))
    });
    app.contextMenu.addItem({ command, selector: '.jp-Notebook .jp-CodeCell', rank: MENU_RANK });
  }

  add(Command.tellWhenFinished, 'When This Finishes, Tell the Agent…', async panel => {
    // This comes first, since a question that came late would get half of what was being typed.
    const { value: text } = await InputDialog.getText({
      title: 'When This Finishes, Tell the Agent',
      label: 'The agent also gets the last output, or the error.',
      text: 'Look at the result and carry on.',
      okLabel: 'Schedule',
      required: true
    });
    if (!text) return;
    await openWhenReady(context, 'Scheduling the Message', async box => {
      const id = await findAgent(store, panel.context.localPath, box);
      if (!id) return undefined;
      await store.rest.request('POST', at(id, 'messages'), { id: newId(), text, after: 'kernel' });
      return { id, view: 'chat', side: true };
    });
  });

  add(Command.notifyWhenFinished, 'When This Finishes, Notify Me', async panel => {
    const route = `_/kernels/${panel.sessionContext.session?.kernel?.id}/notify`;
    await store.rest.request('POST', route, { notebook: panel.title.label.slice(0, 200) });
    Notification.info('You will be notified when the kernel has finished.', {
      autoClose: SHOWN_MS
    });
  });
}
