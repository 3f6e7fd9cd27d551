/** The commands. Those about a session take its `id`, or act on the clicked or the current one. */

import type { JupyterFrontEnd } from '@jupyterlab/application';
import { Dialog, InputDialog, showDialog, showErrorMessage } from '@jupyterlab/apputils';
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
import { interrupted, lossOfStopping, resumeAll } from '../views/sessions';
import { Command, type Context } from './context';
import { agentIcon, phoneIcon, sidebarIcon } from './icons';
import type { Opening, Panels } from './panels';
import { showPhoneDialog } from './phone';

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
  { store, commands }: Context,
  panels: Panels,
  currentFolder: () => string
): void {
  const folder = (args: Args) =>
    app.serviceManager.contents.localPath((args.cwd as string) ?? currentFolder()) || undefined;
  const title = (args: Args) =>
    store.state.specs.find(spec => spec.name === args.agent)?.title ?? `${args.agent}`;

  commands.addCommand(Command.new, {
    label: args => (args.isLauncher ? 'With options…' : 'New Agent Session…'),
    caption: 'Choose an agent, a folder and options',
    icon: addIcon,
    describedBy: takes({ agent: TEXT, cwd: TEXT }),
    execute: args => panels.openForm({ agent: args.agent as string, cwd: folder(args) })
  });

  commands.addCommand(Command.start, {
    label: args => (args.isLauncher ? title(args) : `Start ${title(args)}`),
    caption: args => `Start ${title(args)} in this folder`,
    icon: args => (args.isLauncher ? agentIcon : undefined),
    describedBy: takes({ agent: TEXT, cwd: TEXT }),
    execute: args =>
      reporting(`Start ${title(args)}`, async () => {
        const session = await store.rest.start({ agent: args.agent as string, cwd: folder(args) });
        store.add(session);
        return panels.open({ id: session.id });
      })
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

  add(Command.stop, {
    label: 'Stop Session',
    icon: stopIcon,
    applies: session => !hasEnded(session),
    run: async session => {
      const loss = lossOfStopping(session);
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
    run: async session => {
      const verb = hasEnded(session) ? 'Delete' : 'Stop and delete';
      const loss = `${verb} “${session.title}” with its history? This cannot be undone.`;
      // If git cannot tell, no choice is offered, and the worktree is kept.
      const work = await store.rest.unsavedWork(session).catch(() => null);
      const kept = ` Its worktree holds ${work}, so it stays at ${session.worktree?.path}.`;
      const { button, isChecked } = await showDialog({
        ...warning('Delete', work ? loss + kept : loss),
        checkbox: work ? { label: 'Discard that work too' } : null
      });
      if (button.accept) await store.rest.delete(session.id, Boolean(isChecked));
    }
  });

  const { open, openInSidebar, openOnPhone, rename, stop, resume, clearHistory } = Command;
  const menu = [
    open,
    Command.showChanges,
    openInSidebar,
    openOnPhone,
    rename,
    stop,
    resume,
    clearHistory,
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

function warning(label: string, body: string) {
  const buttons = [Dialog.cancelButton(), Dialog.warnButton({ label })];
  return { title: label, body, buttons, defaultButton: 0 };
}

async function confirm(label: string, body: string): Promise<boolean> {
  return (await showDialog(warning(label, body))).button.accept;
}

export async function reporting<T>(what: string, job: () => Promise<T>): Promise<T | void> {
  return job().catch((error: Error) => showErrorMessage(`${what.replace('…', '')} Failed`, error));
}
