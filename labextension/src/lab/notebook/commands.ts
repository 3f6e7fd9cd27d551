/** The commands about the current notebook. */

import type { JupyterFrontEnd } from '@jupyterlab/application';
import type { Cell } from '@jupyterlab/cells';
import type { INotebookTracker, NotebookPanel } from '@jupyterlab/notebook';

import { draftOf } from '../../views/chat/draft';
import { Command, type Context } from '../context';
import { reporting } from '../dialogs';
import { agentIcon } from '../icons';
import { agentOf, chooseAgent } from './choice';
import { quoteCell, quoteError, quoteSelection } from './quotes';

const describedBy = { args: { type: 'object', properties: {} } };
const MENU_RANK = 0.5;

export function addNotebookCommands(
  app: JupyterFrontEnd,
  { store, commands }: Context,
  tracker: INotebookTracker
): void {
  const showChat = (id: string) => commands.execute(Command.open, { id, view: 'chat', side: true });

  commands.addCommand(Command.chooseAgent, {
    label: args => (args.toolbar ? 'Agent' : 'Choose the Notebook’s Agent…'),
    caption: 'Choose the agent that works in this notebook',
    icon: args => (args.toolbar ? agentIcon : undefined),
    isEnabled: () => !!tracker.currentWidget,
    describedBy,
    execute: () =>
      reporting('Choosing an Agent', async () => {
        const notebook = tracker.currentWidget?.context.localPath;
        const openForm = (agent: string) =>
          commands.execute(Command.new, { agent, notebook, side: true });
        const id = notebook && (await chooseAgent(store, notebook, openForm));
        if (id) await showChat(id);
      })
  });

  /** The text joins the message that is being written, so that the user can add a question. */
  function addSending(
    command: string,
    label: string,
    quote: (cell: Cell, notebook: string) => string | undefined
  ): void {
    const textOf = ({ content, context }: NotebookPanel) =>
      content.widgets
        .filter(cell => content.isSelectedOrActive(cell))
        .flatMap(cell => quote(cell, context.localPath) ?? [])
        .join('\n\n');
    const isEnabled = () => !!tracker.currentWidget && !!textOf(tracker.currentWidget);
    commands.addCommand(command, {
      label,
      isEnabled,
      isVisible: args => !!args.isPalette || isEnabled(),
      describedBy,
      execute: () =>
        reporting(label, async () => {
          const panel = tracker.currentWidget;
          const text = panel && textOf(panel);
          const id = text && (await agentOf(store, panel.context.localPath));
          if (!id) return;
          const draft = draftOf(store, id);
          const written = `${draft.value.text.trimEnd()}\n\n${text}`.trimStart();
          draft.set({ ...draft.value, text: `${written}\n\n` });
          await showChat(id);
        })
    });
    app.contextMenu.addItem({ command, selector: '.jp-Notebook .jp-Cell', rank: MENU_RANK });
  }

  addSending(Command.sendCell, 'Send Cell to Agent', quoteCell);
  addSending(Command.sendSelection, 'Send Selection to Agent', quoteSelection);
  addSending(Command.sendError, 'Send Error to Agent', quoteError);
}
