/** The list of sessions in the left sidebar. */

import {
  CommandToolbarButton,
  ReactWidget,
  SidePanel,
  Toolbar,
  UseSignal,
  type LabIcon,
  deleteIcon,
  editIcon,
  runIcon,
  stopIcon
} from '@jupyterlab/ui-components';
import { Panel, type Widget } from '@lumino/widgets';
import React from 'react';

import { hasEnded, needsYou, type Session, type Store } from '../api';
import { describeTrouble, ResumeAll, SessionList, Strip } from '../views/sessions';
import { useStore } from '../views/useStore';
import { Command, type Context } from './context';
import { Hits } from './Hits';
import { agentIcon } from './icons';
import type { Panels } from './panels';

export function makeSidebar(context: Context, panels: Panels): Widget {
  const { commands, store } = context;
  const list = ReactWidget.create(
    <UseSignal signal={panels.tracker.currentChanged}>
      {() => <Sessions {...context} currentId={panels.tracker.currentWidget?.sessionId} />}
    </UseSignal>
  );
  list.addClass('ja-lab-sessions');

  const sidebar = new SidePanel({ content: new Panel() });
  sidebar.id = 'jupyter-agents-sessions';
  sidebar.addClass('ja-lab-sidebar');
  sidebar.node.setAttribute('role', 'region');
  sidebar.node.setAttribute('aria-label', 'Agents');
  sidebar.title.icon = agentIcon;
  sidebar.title.caption = 'Agents';
  sidebar.addWidget(list);
  const button = (id: string, label: string) =>
    new CommandToolbarButton({ commands, id, label, args: { toolbar: true } });
  sidebar.toolbar.addItem('new', button(Command.new, 'New agent session'));
  sidebar.toolbar.addItem('spacer', Toolbar.createSpacerItem());
  sidebar.toolbar.addItem('phone', button(Command.openOnPhone, ''));

  store.watch(() => {
    const waiting = [...store.state.sessions.values()].filter(needsYou).length;
    const badge = waiting ? `${waiting}` : '';
    const { dataset } = sidebar.title;
    if (badge === dataset.badge) return;
    sidebar.title.dataset = { ...dataset, badge };
    sidebar.title.caption = waiting ? `Agents: ${waiting} waiting for you` : 'Agents';
  });
  return sidebar;
}

function Trouble({ store }: { store: Store }): JSX.Element | null {
  const connection = useStore(store, state => state.connection);
  const spawnUrl = useStore(store, state => state.spawnUrl);
  const trouble = describeTrouble(connection);
  if (!trouble) return null;
  const link = (href: string, way: string) => (
    <a href={href} target="_blank" rel="noreferrer" style={{ textDecoration: 'underline' }}>
      {way} in a new tab
    </a>
  );
  return (
    <Strip warning>
      <span>
        {trouble} {connection === 'expired' && link(store.rest.baseUrl, 'Log in')}
        {connection === 'stopped' && spawnUrl && link(spawnUrl, 'Start it')}
      </span>
    </Strip>
  );
}

function Sessions({ currentId, ...context }: Context & { currentId?: string }): JSX.Element {
  const { store, commands } = context;
  const actions = (session: Session) => {
    const action = (command: string, label: string, icon: LabIcon) => (
      <button
        title={label}
        aria-label={`${label} ${session.title}`}
        onClick={() => void commands.execute(command, { id: session.id })}
      >
        <icon.react tag="span" />
      </button>
    );
    return (
      <>
        {action(Command.rename, 'Rename', editIcon)}
        {hasEnded(session)
          ? action(Command.resume, 'Resume', runIcon)
          : action(Command.stop, 'Stop', stopIcon)}
        {action(Command.delete, 'Delete', deleteIcon)}
      </>
    );
  };
  return (
    <>
      <Trouble store={store} />
      <ResumeAll store={store} />
      <SessionList
        store={store}
        currentId={currentId}
        actions={actions}
        alsoFound={words => <Hits {...context} words={words} />}
        onOpen={({ id }) => void commands.execute(Command.open, { id })}
      />
    </>
  );
}
