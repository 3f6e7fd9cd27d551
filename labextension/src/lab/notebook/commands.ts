/** The commands about the current notebook. */

import type { JupyterFrontEnd } from '@jupyterlab/application';
import type { Cell } from '@jupyterlab/cells';
import type { INotebookTracker, NotebookPanel } from '@jupyterlab/notebook';

import { draftOf } from '../../views/chat/draft';
import { Command, type Context } from '../context';
import { agentIcon } from '../icons';
import { openWhenReady, type TypeAhead } from '../typeAhead';
import { chooseAgent, findAgent } from './choice';
import { quoteCell, quoteError, quoteSelection } from './quotes';

const describedBy = { args: { type: 'object', properties: {} } };
const MENU_RANK = 0.5;

export function addNotebookCommands(
  app: JupyterFrontEnd,
  context: Context,
  tracker: INotebookTracker
): void {
  const { store, commands } = context;
  const showChat = (find: (box: TypeAhead) => Promise<string | undefined>) =>
    openWhenReady(context, 'Opening the Agent’s Chat', async box => {
      const id = await find(box);
      return id ? { id, view: 'chat', side: true } : undefined;
    });

  commands.addCommand(Command.chooseAgent, {
    label: args => (args.toolbar ? 'Agent' : 'Choose the Notebook’s Agent…'),
    caption: 'Choose the agent that works in this notebook',
    icon: args => (args.toolbar ? agentIcon : undefined),
    isEnabled: () => !!tracker.currentWidget,
    describedBy,
    execute: () =>
      showChat(async box => {
        const notebook = tracker.currentWidget?.context.localPath;
        const openForm = (agent: string) =>
          commands.execute(Command.new, { agent, notebook, side: true });
        return notebook && chooseAgent(store, notebook, box, openForm);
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
        showChat(async box => {
          const panel = tracker.currentWidget;
          const text = panel && textOf(panel);
          const id = text && (await findAgent(store, panel.context.localPath, box));
          if (!id) return undefined;
          const draft = draftOf(store, id);
          const written = `${draft.value.text.trimEnd()}\n\n${text}`.trimStart();
          draft.set({ ...draft.value, text: `${written}\n\n` });
          return id;
        })
    });
    app.contextMenu.addItem({ command, selector: '.jp-Notebook .jp-Cell', rank: MENU_RANK });
  }

  addSending(Command.sendCell, 'Send Cell to Agent', quoteCell);
  addSending(Command.sendSelection, 'Send Selection to Agent', quoteSelection);
  addSending(Command.sendError, 'Send Error to Agent', quoteError);
}
