/** Which agent works in a notebook. */

import { Dialog, showDialog } from '@jupyterlab/apputils';
import { PathExt } from '@jupyterlab/coreutils';
import { ReactWidget } from '@jupyterlab/ui-components';
import React from 'react';

import { hasEnded, type Session, type Store } from '../../api';
import type { TypeAhead } from '../typeAhead';

type NewSession = { agent: string; sandbox?: true };
type Choice = { session: string } | NewSession | { form: string } | 'none';
type Option = [label: string, choice: Choice];

const canTalk = (session?: Session) =>
  session?.capabilities.includes('chat') && session.state !== 'exited';

/** The one that was bound last, if it has not exited. Otherwise the user chooses. */
export async function findAgent(
  store: Store,
  notebook: string,
  box: TypeAhead
): Promise<string | undefined> {
  const bindings = await bindingsOf(store, notebook);
  return current(store, bindings) ?? chooseAgent(store, notebook, box);
}

/** With `openForm`, one choice leaves the start to the launch form, and so gives no session. */
export async function chooseAgent(
  store: Store,
  notebook: string,
  box: TypeAhead,
  openForm?: (agent: string) => unknown
): Promise<string | undefined> {
  const bindings = await bindingsOf(store, notebook);
  const options = optionsOf(store, bindings, !!openForm, await needsSandbox(store, notebook));
  if (!options.length) throw new Error('No agent with a chat is installed.');
  const { value: choice } = await box.aside(() =>
    showDialog<Choice>({
      title: `Agent for ${PathExt.basename(notebook)}`,
      body: new Chooser(options),
      buttons: [Dialog.cancelButton(), Dialog.okButton({ label: 'Select' })]
    })
  );
  if (!choice) return undefined;
  if (choice === 'none') {
    for (const id of bindings) await store.rest.change(id, { notebook: '' });
    return undefined;
  }
  if ('form' in choice) {
    box.close();
    return void (await openForm!(choice.form));
  }
  if ('agent' in choice) return start(store, choice, notebook);
  return (await store.rest.change(choice.session, { notebook })).id;
}

/** The socket may not have told of a session that was just started elsewhere. */
async function bindingsOf(store: Store, notebook: string): Promise<string[]> {
  const bindings = await store.rest.bindings(notebook);
  for (const id of bindings) {
    if (!store.state.sessions.has(id)) store.add(await store.rest.session(id));
  }
  return bindings;
}

function current(store: Store, bindings: string[]): string | undefined {
  return bindings.find(id => canTalk(store.state.sessions.get(id)));
}

/** An agent with no sandbox cannot start where a sandboxed one can write. */
async function needsSandbox(store: Store, notebook: string): Promise<boolean> {
  const sandboxed = [...store.state.sessions.values()].filter(
    session => session.sandbox && session.provider === 'local' && !hasEnded(session)
  );
  if (!sandboxed.length) return false;
  const { path } = await store.rest.folders(PathExt.dirname(notebook));
  return sandboxed.some(({ cwd }) => `${path}/`.startsWith(`${cwd}/`));
}

async function start(store: Store, chosen: NewSession, notebook: string): Promise<string> {
  const session = await store.rest.start({
    ...chosen,
    notebook,
    cwd: PathExt.dirname(notebook) || undefined
  });
  store.add(session);
  return session.id;
}

/** The first is the default, so it is never another notebook's agent. */
function optionsOf(store: Store, bindings: string[], hasForm: boolean, boxed: boolean): Option[] {
  const { sessions, specs } = store.state;
  const option = ({ id, title, provider, notebook, sandbox }: Session): Option => {
    const notes = [
      sandbox && 'in a sandbox',
      notebook &&
        (bindings.includes(id) ? 'in this notebook' : `now in ${PathExt.basename(notebook)}`),
      provider !== 'local' && `on ${provider}`
    ].filter(Boolean);
    return [notes.length ? `${title} (${notes.join('; ')})` : title, { session: id }];
  };
  const own = sessions.get(current(store, bindings) ?? '');
  const agents = specs.filter(spec => spec.available && spec.capabilities.includes('chat'));
  const form = hasForm && agents[0]?.name;
  return [
    ...(own ? [option(own)] : []),
    ...agents.map(({ name, title }): Option =>
      boxed
        ? [`New ${title} session, in a sandbox`, { agent: name, sandbox: true }]
        : [`New ${title} session`, { agent: name }]
    ),
    ...(form ? [['New session with options, such as a sandbox…', { form }] satisfies Option] : []),
    ...[...sessions.values()].filter(other => other !== own && canTalk(other)).map(option),
    ...(bindings.length ? [['No agent', 'none'] satisfies Option] : [])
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
