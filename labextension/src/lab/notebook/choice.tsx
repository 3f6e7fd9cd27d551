/** Which agent works in a notebook. */

import { Dialog, showDialog } from '@jupyterlab/apputils';
import { PathExt } from '@jupyterlab/coreutils';
import { ReactWidget } from '@jupyterlab/ui-components';
import React from 'react';

import type { Bound, Session, Store } from '../../api';

type Choice = { session: string } | { agent: string } | 'none';
type Option = [label: string, choice: Choice];

const canTalk = (session?: Session) =>
  session?.capabilities.includes('chat') && session.state !== 'exited';

/** The one that was bound last, if it has not exited. Otherwise the user chooses. */
export async function agentOf(store: Store, notebook: string): Promise<string | undefined> {
  const bindings = await store.rest.bindings(notebook);
  return current(store, bindings) ?? chooseAgent(store, notebook);
}

export async function chooseAgent(store: Store, notebook: string): Promise<string | undefined> {
  const bindings = await store.rest.bindings(notebook);
  const options = optionsOf(store, bindings);
  if (!options.length) throw new Error('No agent with a chat is installed.');
  const { value: choice } = await showDialog<Choice>({
    title: `Agent for ${PathExt.basename(notebook)}`,
    body: new Chooser(options),
    buttons: [Dialog.cancelButton(), Dialog.okButton({ label: 'Select' })]
  });
  if (!choice) return undefined;
  if (choice === 'none') {
    for (const { session, here } of bindings) if (here) await store.rest.bind(session, null);
    return undefined;
  }
  const id = 'session' in choice ? choice.session : await start(store, choice.agent, notebook);
  await store.rest.bind(id, notebook);
  return id;
}

function current(store: Store, bindings: Bound[]): string | undefined {
  return bindings.find(({ session, here }) => here && canTalk(store.state.sessions.get(session)))
    ?.session;
}

async function start(store: Store, agent: string, notebook: string): Promise<string> {
  const session = await store.rest.start({ agent, cwd: PathExt.dirname(notebook) || undefined });
  store.add(session);
  return session.id;
}

/** The first is the default, so it is never another notebook's agent. */
function optionsOf(store: Store, bindings: Bound[]): Option[] {
  const { sessions, specs } = store.state;
  const option = ({ id, title, provider }: Session): Option => {
    const bound = bindings.find(({ session }) => session === id);
    const notes = [
      bound && (bound.here ? 'in this notebook' : `now in ${bound.name}`),
      provider !== 'local' && `on ${provider}, out of the kernel’s reach`
    ].filter(Boolean);
    return [notes.length ? `${title} (${notes.join('; ')})` : title, { session: id }];
  };
  const own = sessions.get(current(store, bindings) ?? '');
  return [
    ...(own ? [option(own)] : []),
    ...specs
      .filter(spec => spec.available && spec.capabilities.includes('chat'))
      .map(({ name, title }): Option => [`New ${title} session`, { agent: name }]),
    ...[...sessions.values()].filter(other => other !== own && canTalk(other)).map(option),
    ...(bindings.some(({ here }) => here) ? [['No agent', 'none'] satisfies Option] : [])
  ];
}

class Chooser extends ReactWidget implements Dialog.IBodyWidget<Choice> {
  private chosen = 0;

  constructor(private readonly options: Option[]) {
    super();
  }

  getValue(): Choice {
    return this.options[this.chosen]![1];
  }

  render(): JSX.Element {
    return (
      <div className="ja-lab-choice" role="radiogroup" aria-label="Agent">
        <p>
          It can read this notebook and its variables. Running code and editing follow its
          permission mode.
        </p>
        {this.options.map(([label], place) => (
          <label key={place}>
            <input
              type="radio"
              name="agent"
              defaultChecked={place === this.chosen}
              onChange={() => (this.chosen = place)}
            />
            {label}
          </label>
        ))}
      </div>
    );
  }
}
