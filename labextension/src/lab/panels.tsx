/** The open tabs: where they go, and how they come back with the layout. */

import type { ILayoutRestorer, JupyterFrontEnd } from '@jupyterlab/application';
import { MainAreaWidget, WidgetTracker } from '@jupyterlab/apputils';
import { ReactWidget } from '@jupyterlab/ui-components';
import type { Widget } from '@lumino/widgets';
import React from 'react';

import { newId, type Session } from '../api';
import { LaunchForm } from '../views/sessions/LaunchForm';
import { Command, type Context } from './context';
import { agentIcon } from './icons';
import { SessionPanel, type Found, type View } from './panel';
import { openWhenReady } from './typeAhead';

export interface Opening {
  id: string;
  view?: View;
  side?: boolean;
  found?: Found;
  /** The id of the tab that it goes next to. */
  beside?: string;
  /** It takes no focus, as when the layout is being restored. Saved layouts hold this name. */
  restoring?: boolean;
}

export class Panels {
  readonly tracker = new WidgetTracker<SessionPanel>({ namespace: 'jupyter-agents' });
  private lastForm?: { form: Widget; notebook?: string };

  /** Notebook 7 has no `dock`: its main area is one document, so panels go to the side. */
  constructor(
    private readonly context: Context,
    private readonly shell: JupyterFrontEnd.IShell,
    readonly dock: boolean
  ) {
    // A restored tab's session may have been deleted meanwhile.
    context.store.watch(() => {
      const { listed, sessions } = context.store.state;
      for (const panel of this.tracker.filter(panel => listed && !sessions.has(panel.sessionId))) {
        panel.dispose();
      }
    });
  }

  restoreWith(restorer: ILayoutRestorer): void {
    void restorer.restore(this.tracker, {
      command: Command.open,
      args: ({ sessionId, side, content }) => ({
        id: sessionId,
        side,
        view: content.view,
        restoring: true
      }),
      name: panel => panel.id
    });
  }

  /** The panel that has the focus, or else the one in front. */
  get current(): SessionPanel | undefined {
    const front = this.shell.currentWidget;
    const focused = this.tracker.find(panel => panel.node.contains(document.activeElement));
    return focused ?? (front instanceof SessionPanel ? front : undefined);
  }

  open(opening: Opening): SessionPanel | undefined {
    const { id, view, found, beside, restoring } = opening;
    const { listed, sessions } = this.context.store.state;
    if (listed && !sessions.has(id)) return undefined;
    const side = !!opening.side || !this.dock;
    let panel = this.tracker.find(panel => panel.sessionId === id && panel.side === side);
    if (!panel) {
      if (side) this.tracker.find(other => other.side)?.dispose();
      const added = (panel = new SessionPanel(this.context, id, side, view));
      this.place(added, side, { ref: beside, activate: !restoring });
      void this.tracker.add(added);
      added.content.viewChanged.connect(() => void this.tracker.save(added));
    } else if (view) {
      panel.content.showView(view);
    }
    if (found) panel.content.showHit(found);
    if (restoring) return panel;
    this.shell.activateById(panel.id);
    // Notebook 7 only shows a side panel.
    if (!this.dock) panel.activate();
    return panel;
  }

  /** Give the focus to the form that is on the screen, unless it is for another notebook. */
  showForm(notebook?: string): Widget | undefined {
    const last = this.lastForm;
    if (!last?.form.isVisible || (notebook && notebook !== last.notebook)) return undefined;
    this.shell.activateById(last.form.id);
    return last.form;
  }

  /** The form gives its place to the session that it starts, unless that goes to the `side`. */
  openForm(given: { agent?: string; cwd?: string; notebook?: string }, side = false): Widget {
    const onStarting = async (started: Promise<Session>) => {
      const find = async (): Promise<Opening> => {
        const { id } = await started;
        if (side) return { id, view: 'chat', side };
        return { id, beside: form.isDisposed ? undefined : form.id };
      };
      const options = { showsErrors: true };
      if (await openWhenReady(this.context, 'Starting the Session', find, options)) form.dispose();
    };
    const content = ReactWidget.create(
      <>
        <h2>New agent session</h2>
        <LaunchForm store={this.context.store} {...given} onStarting={onStarting} />
      </>
    );
    content.addClass('ja-lab-form');
    const form = new MainAreaWidget({ content });
    form.id = `jupyter-agents-form-${newId()}`;
    form.title.label = 'New agent session';
    form.title.icon = agentIcon;
    this.lastForm = { form, notebook: given.notebook };
    this.place(form, !this.dock, {});
    this.shell.activateById(form.id);
    return form;
  }

  private place(widget: Widget, side: boolean, options: { ref?: string; activate?: boolean }) {
    if (side) this.shell.add(widget, 'right', { rank: 0 });
    else this.shell.add(widget, 'main', { ...options, type: 'Agent' });
  }
}
