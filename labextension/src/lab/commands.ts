/** The commands. Those about a session take its `id`, or act on the clicked or the current one. */

import type { JupyterFrontEnd } from '@jupyterlab/application';
import { InputDialog } from '@jupyterlab/apputils';
import { PathExt } from '@jupyterlab/coreutils';
import {
  addIcon,
  deleteIcon,
  editIcon,
  runIcon,
  searchIcon,
  stopIcon,
  type LabIcon
} from '@jupyterlab/ui-components';
import type { ReadonlyJSONObject, ReadonlyPartialJSONObject as Args } from '@lumino/coreutils';

import { hasEnded, type Session } from '../api';
import { baseName, interrupted, resumeAll } from '../views/sessions';
import { lossOfStopping } from '../views/sessions/losses';
import { Command, type Context } from './context';
import { askToDelete, confirm, reporting } from './dialogs';
import { agentIcon, phoneIcon, sidebarIcon } from './icons';
import type { Opening, Panels } from './panels';
import { showPhoneDialog } from './phone';
import { openWhenReady } from './typeAhead';

interface SessionCommand {
  label: string;
  icon?: LabIcon;
  applies?(session: Session): boolean;
  run(session: Session): unknown;
}

const TEXT = { type: 'string' };
const takes = (properties: ReadonlyJSONObject) => ({ args: { type: 'object', properties } });

export function addStartCommands(
  app: JupyterFrontEnd,
  context: Context,
  panels: Panels,
  inFront: { folder(): string; notebook(): string | undefined }
): void {
  const { store, commands } = context;

  function folder(args: Args, notebook?: string): string | undefined {
    const usual = notebook ? PathExt.dirname(notebook) : inFront.folder();
    return app.serviceManager.contents.localPath((args.cwd as string) ?? usual) || undefined;
  }

  const spec = (args: Args) => store.state.specs.find(({ name }) => name === args.agent);
  const title = (args: Args) => spec(args)?.title ?? `${args.agent}`;

  /** The notebook that a start would bind. Its label says so, and another entry does without. */
  const notebookFor = (args: Args) =>
    !args.unbound && spec(args)?.capabilities.includes('chat') ? inFront.notebook() : undefined;

  function startLabel(args: Args): string {
    const notebook = notebookFor(args);
    if (args.unbound) return `Start ${title(args)} Without a Notebook`;
    return notebook ? `Start ${title(args)} in ${baseName(notebook)}` : `Start ${title(args)}`;
  }

  commands.addCommand(Command.new, {
    label: args => (args.isLauncher ? 'With options…' : 'New Agent Session…'),
    caption: 'Choose an agent, a folder and options',
    icon: addIcon,
    describedBy: takes({ agent: TEXT, cwd: TEXT, notebook: TEXT, side: { type: 'boolean' } }),
    execute: args => {
      const notebook = (args.notebook as string | undefined) ?? inFront.notebook();
      // The second click of a double-click finds the form in front, and so no notebook.
      const shown = args.toolbar && panels.showForm(notebook);
      if (shown) return shown;
      const cwd = folder(args, notebook);
      return panels.openForm({ agent: args.agent as string, cwd, notebook }, !!args.side);
    }
  });

  commands.addCommand(Command.start, {
    label: args => (args.isLauncher ? title(args) : startLabel(args)),
    isVisible: args => !args.unbound || !!notebookFor({ agent: args.agent }),
    caption: args => `Start ${title(args)} in this folder`,
    icon: args => (args.isLauncher ? agentIcon : undefined),
    describedBy: takes({ agent: TEXT, cwd: TEXT, unbound: { type: 'boolean' } }),
    execute: async args => {
      const notebook = args.isLauncher ? undefined : notebookFor(args);
      const start = { agent: args.agent as string, cwd: folder(args, notebook), notebook };
      let awaited = true;
      const panel = await openWhenReady(context, `Starting ${title(args)}`, async box => {
        const session = await store.rest.start(start);
        store.add(session);
        awaited = box.isOpen;
        return { id: session.id };
      });
      // The launcher gives the focus to a widget that it gets.
      return awaited ? panel : undefined;
    }
  });

  commands.addCommand(Command.resumeAll, {
    label: 'Resume All Interrupted Sessions',
    isEnabled: () => interrupted(store.state.sessions).length > 0,
    describedBy: takes({}),
    execute: () => reporting('Resume All', () => resumeAll(store))
  });
}

export function addSessionCommands(app: JupyterFrontEnd, context: Context, panels: Panels): void {
  const { store, commands } = context;

  function target(args: Args): Session | undefined {
    const idOf = (node?: HTMLElement) => node?.dataset.session ?? node?.dataset.agentSession;
    const clicked = () => idOf(app.contextMenuHitTest(node => !!idOf(node)));
    const id = args.id ?? (args.clicked ? clicked() : panels.current?.sessionId);
    return store.state.sessions.get(id as string);
  }

  function add(name: string, { label, icon, applies = () => true, run }: SessionCommand): void {
    const isEnabled = (args: Args) => {
      const session = target(args);
      return !!session && applies(session);
    };
    commands.addCommand(name, {
      label,
      caption: label,
      icon: args => (args.isPalette ? undefined : icon),
      isEnabled,
      isVisible: args => !!args.isPalette || isEnabled(args),
      describedBy: takes({ id: TEXT }),
      execute: args => {
        const session = target(args);
        return session && reporting(label, async () => run(session));
      }
    });
  }

  const hasChat = (session: Session) => session.capabilities.includes('chat');

  commands.addCommand(Command.open, {
    label: 'Open Session',
    describedBy: takes({ id: TEXT, view: { enum: ['terminal', 'chat', 'changes'] } }),
    execute: args => panels.open({ ...args, id: args.id ?? target(args)?.id } as Opening)
  });

  commands.addCommand(Command.openOnPhone, {
    label: 'Open on Phone…',
    caption: 'Open on Phone…',
    icon: args => (args.isPalette ? undefined : phoneIcon),
    describedBy: takes({ id: TEXT }),
    execute: args => showPhoneDialog(store, args.toolbar ? undefined : target(args))
  });

  add(Command.openInSidebar, {
    label: 'Open Chat in Sidebar',
    icon: sidebarIcon,
    applies: hasChat,
    run: ({ id }) => panels.open({ id, view: 'chat', side: true })
  });

  add(Command.toggleView, {
    label: 'Switch Between Terminal and Chat',
    applies: hasChat,
    run: ({ id }) => {
      const body = (panels.current?.sessionId === id ? panels.current : panels.open({ id }))
        ?.content;
      body?.showView(body.view === 'chat' ? 'terminal' : 'chat');
    }
  });

  add(Command.showChanges, {
    label: 'Show Changes',
    run: ({ id }) => panels.open({ id, view: 'changes' })
  });

  add(Command.find, {
    label: 'Find in Terminal',
    icon: searchIcon,
    run: ({ id }) => panels.open({ id, view: 'terminal' })?.content.find()
  });

  add(Command.rename, {
    label: 'Rename Session…',
    icon: editIcon,
    run: async ({ id, title: text }) => {
      const { value } = await InputDialog.getText({
        title: 'Rename Session',
        text,
        okLabel: 'Rename'
      });
      if (value?.trim()) await store.rest.change(id, { title: value.trim() });
    }
  });

  add(Command.pin, {
    label: 'Pin Session',
    applies: session => !session.pinned,
    run: ({ id }) => store.rest.change(id, { pinned: true })
  });

  add(Command.unpin, {
    label: 'Unpin Session',
    applies: session => session.pinned,
    run: ({ id }) => store.rest.change(id, { pinned: false })
  });

  add(Command.unbind, {
    label: 'Unbind from Notebook',
    applies: session => !!session.notebook,
    run: ({ id }) => store.rest.change(id, { notebook: '' })
  });

  add(Command.changeFolder, {
    label: 'Change Folder…',
    run: async ({ id, cwd }) => {
      const { value } = await InputDialog.getText({
        title: 'Change Folder',
        label: 'If you have moved or renamed its folder, say where it is now.',
        text: cwd
      });
      if (value?.trim() && value !== cwd) await store.rest.change(id, { cwd: value.trim() });
    }
  });

  add(Command.stop, {
    label: 'Stop Session',
    icon: stopIcon,
    applies: session => !hasEnded(session),
    run: async session => {
      const loss = await lossOfStopping(store, session);
      if (!loss || (await confirm('Stop', loss))) await store.rest.stop(session.id);
    }
  });

  add(Command.resume, {
    label: 'Resume Session',
    icon: runIcon,
    applies: hasEnded,
    run: ({ id }) => store.rest.resume(id)
  });

  add(Command.clearHistory, {
    label: 'Clear History…',
    run: async ({ id, title }) => {
      const loss =
        `Erase the terminal's screen and history of “${title}”, also from the disk? ` +
        "The conversation and the agent's own files are not touched.";
      if (await confirm('Clear History', loss)) await store.clearHistory(id);
    }
  });

  add(Command.delete, {
    label: 'Delete Session…',
    icon: deleteIcon,
    run: session => askToDelete(store, session)
  });

  const menu = [
    Command.open,
    Command.showChanges,
    Command.openInSidebar,
    Command.openOnPhone,
    Command.rename,
    Command.pin,
    Command.unpin,
    Command.unbind,
    Command.changeFolder,
    Command.stop,
    Command.resume,
    Command.clearHistory,
    Command.delete
  ];
  for (const selector of ['.ja-session', '.ja-lab-panel', '.lm-TabBar-tab[data-session]']) {
    for (const command of menu) {
      app.contextMenu.addItem({ command, selector, rank: 1, args: { clicked: true } });
    }
  }

  const refreshed = [Command.find, Command.openInSidebar, Command.stop];
  let { sessions } = store.state;
  store.watch(() => {
    if (sessions === store.state.sessions) return;
    sessions = store.state.sessions;
    for (const name of refreshed) commands.notifyCommandChanged(name);
  });
}
