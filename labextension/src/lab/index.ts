/** The plugin: it only wires the parts together. */

import {
  ILabShell,
  ILayoutRestorer,
  type JupyterFrontEnd,
  type JupyterFrontEndPlugin
} from '@jupyterlab/application';
import { ICommandPalette } from '@jupyterlab/apputils';
import { PageConfig } from '@jupyterlab/coreutils';
import { IDefaultFileBrowser } from '@jupyterlab/filebrowser';
import { ILauncher } from '@jupyterlab/launcher';
import { INotebookTracker } from '@jupyterlab/notebook';
import { IRenderMimeRegistry } from '@jupyterlab/rendermime';
import { ISettingRegistry } from '@jupyterlab/settingregistry';

import { connectWhileAttended, reportPresence, Store } from '../api';
import { tendLeftovers } from '../views/leftovers';
import { addSessionCommands, addStartCommands } from './commands';
import { Command, type Context, type Preferences } from './context';
import { followEditors } from './editors';
import { addNotebookCommands } from './notebook/commands';
import { addFinishingCommands } from './notebook/finishing';
import { shareNotebooks } from './notebook/sharing';
import { submitOnEnter } from './notebook/enter';
import { keepReplies } from './notebook/replies';
import { notifyOfWaiting } from './notifications';
import { offerAgents } from './offers';
import { outputRenderer } from './output';
import { Panels } from './panels';
import { makeSidebar } from './sidebar';
import { IAgentTracker } from './tokens';

export * from './tokens';

const plugin: JupyterFrontEndPlugin<IAgentTracker> = {
  id: 'jupyter-agents:plugin',
  description: 'Run coding agents from Jupyter, and keep them running.',
  autoStart: true,
  provides: IAgentTracker,
  requires: [ISettingRegistry, IRenderMimeRegistry],
  optional: [
    ILabShell,
    ILayoutRestorer,
    ILauncher,
    ICommandPalette,
    IDefaultFileBrowser,
    INotebookTracker
  ],
  activate
};

async function activate(
  app: JupyterFrontEnd,
  settingRegistry: ISettingRegistry,
  rendermime: IRenderMimeRegistry,
  labShell: ILabShell | null,
  restorer: ILayoutRestorer | null,
  launcher: ILauncher | null,
  palette: ICommandPalette | null,
  browser: IDefaultFileBrowser | null,
  notebooks: INotebookTracker | null
): Promise<IAgentTracker> {
  const { commands, shell } = app;
  const name = PageConfig.getOption('hubUser');
  const owner = name === PageConfig.getOption('hubServerUser');
  const store = new Store(app.serviceManager.serverSettings, { name, owner });
  tendLeftovers(store);
  const preferences = {} as Preferences;
  const context: Context = { store, commands, preferences };
  const panels = new Panels(context, shell, !!labShell);
  const sidebar = makeSidebar(context, panels);

  // The restorer and the notebooks take no late additions, so this comes before any waiting.
  rendermime.addFactory(outputRenderer(context), 0);
  addStartCommands(app, context, panels, {
    folder: () => browser?.model.path ?? '',
    notebook: () => notebooks?.find(panel => panel === shell.currentWidget)?.context.localPath
  });
  addSessionCommands(app, context, panels);
  followEditors(app, store);
  if (notebooks) {
    addNotebookCommands(app, context, notebooks);
    addFinishingCommands(app, context, notebooks);
    shareNotebooks(app, store, notebooks);
    keepReplies(context, notebooks);
    submitOnEnter();
  }
  commands.addCommand(Command.showSessions, {
    label: args => (args.isPalette ? 'Show Agent Sessions' : 'Agent Sessions'),
    describedBy: { args: { type: 'object', properties: {} } },
    execute: () => shell.activateById(sidebar.id)
  });
  offerAgents(store, launcher, palette);
  shell.add(sidebar, 'left', { rank: 250, type: 'Agents' });
  if (restorer) {
    restorer.add(sidebar, sidebar.id);
    panels.restoreWith(restorer);
  }

  const settings = await settingRegistry.load(plugin.id);
  const takeSettings = () => {
    Object.assign(preferences, settings.composite);
    panels.tracker.forEach(panel => panel.content.update());
  };
  takeSettings();
  settings.changed.connect(takeSettings);
  connectWhileAttended(store, preferences);
  reportPresence(store);
  void app.restored.then(() => notifyOfWaiting(context, shell));
  return panels.tracker;
}

export default plugin;
