/** A Lab notification for each session that needs its user and is not on their screen. */

import type { JupyterFrontEnd } from '@jupyterlab/application';
import { Notification } from '@jupyterlab/apputils';

import { needsYou, type Session } from '../api';
import { Command, type Context } from './context';

export function notifyOfWaiting(
  { store, commands, preferences }: Context,
  shell: JupyterFrontEnd.IShell
): void {
  /** By session: its notification, or null if the user could see it for themselves. */
  const waiting = new Map<string, string | null>();

  function notify({ id, title, capabilities }: Session): string {
    const open = () => {
      // A request that the chat can draw is easiest to answer there.
      const asked = capabilities.includes('chat') && store.state.requests.get(id)?.length;
      void commands.execute(Command.open, { id, view: asked ? 'chat' : 'terminal' });
    };
    const actions = [{ label: 'Open', callback: open }];
    return Notification.warning(`“${title}” needs you.`, { autoClose: false, actions });
  }

  function update(): void {
    const { sessions } = store.state;
    for (const [id, notification] of waiting) {
      const session = sessions.get(id);
      if (!session || !needsYou(session)) waiting.delete(id);
      else if (notification && isOnScreen(id)) waiting.set(id, null);
      else continue;
      if (notification) Notification.dismiss(notification);
    }
    for (const session of sessions.values()) {
      if (!needsYou(session) || waiting.has(session.id)) continue;
      const wanted = preferences.notifications && !isOnScreen(session.id);
      waiting.set(session.id, wanted ? notify(session) : null);
    }
  }

  // Lab lays out a tab that has come to the front in the next frame.
  const updateSoon = () => requestAnimationFrame(() => setTimeout(update));
  shell.currentChanged?.connect(updateSoon);
  commands.commandExecuted.connect((_, { id }) => id.startsWith(Command.open) && updateSoon());
  store.watch(update);
  update();
}

function isOnScreen(id: string): boolean {
  return [...document.querySelectorAll(`[data-agent-session="${CSS.escape(id)}"]`)].some(view => {
    const { top, bottom, height } = view.getBoundingClientRect();
    // Lab hides a tab by skipping what is inside it.
    return (
      view.firstElementChild?.checkVisibility() && height > 0 && bottom > 0 && top < innerHeight
    );
  });
}
