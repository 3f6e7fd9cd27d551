/** What every part of the extension shares. */

import type { CommandRegistry } from '@lumino/commands';

import type { Store } from '../api';

/** The settings of schema/plugin.json. */
export interface Preferences {
  fontSize: number;
  screenReaderMode: boolean;
  notifications: boolean;
  hiddenSeconds: number;
  unattendedSeconds: number;
}

export interface Context {
  store: Store;
  commands: CommandRegistry;
  /** Updated in place. */
  preferences: Preferences;
}

export const Command = {
  new: 'jupyter-agents:new',
  start: 'jupyter-agents:start',
  open: 'jupyter-agents:open',
  openInSidebar: 'jupyter-agents:open-in-sidebar',
  toggleView: 'jupyter-agents:toggle-view',
  showChanges: 'jupyter-agents:show-changes',
  find: 'jupyter-agents:find',
  rename: 'jupyter-agents:rename',
  pin: 'jupyter-agents:pin',
  unpin: 'jupyter-agents:unpin',
  unbind: 'jupyter-agents:unbind',
  changeFolder: 'jupyter-agents:change-folder',
  stop: 'jupyter-agents:stop',
  resume: 'jupyter-agents:resume',
  resumeAll: 'jupyter-agents:resume-all',
  clearHistory: 'jupyter-agents:clear-history',
  delete: 'jupyter-agents:delete',
  openOnPhone: 'jupyter-agents:open-on-phone',
  chooseAgent: 'jupyter-agents:choose-agent',
  sendCell: 'jupyter-agents:send-cell',
  sendSelection: 'jupyter-agents:send-selection',
  sendError: 'jupyter-agents:send-error',
  tellWhenFinished: 'jupyter-agents:tell-when-finished',
  notifyWhenFinished: 'jupyter-agents:notify-when-finished',
  openOverwritten: 'jupyter-agents:open-overwritten',
  showSessions: 'jupyter-agents:show-sessions'
} as const;
