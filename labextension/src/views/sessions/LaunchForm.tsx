import React, { useCallback, useContext, useEffect, useState, type FormEvent } from 'react';

import { newId, type ApiError, type Provider, type Session, type Store } from '../../api';
import { draftOf } from '../chat/draft';
import { saved } from '../chat/saved';
import { useAction } from '../chat/useAction';
import { useStore } from '../useStore';
import { AgentFields } from './AgentFields';
import { baseName } from './describe';
import { Check, Choice, Field, Form, Text, useValue } from './fields';
import { FolderField } from './FolderField';
import {
  ALSO,
  changed,
  isSandboxed,
  OPTION,
  sessionWith,
  ticked,
  toStart,
  turnsApprovalsOff,
  type Values
} from './launch';
import { useFetched } from './useFetched';
import { WorktreeFields } from './WorktreeFields';

export interface LaunchFormProps {
  store: Store;
  cwd?: string;
  agent?: string;
  /** The session is bound to this notebook, unless the person says no. */
  notebook?: string;
  /** Called as soon as Start is pressed. The form shows a failure itself. */
  onStarting?(started: Promise<Session>): void;
  onStarted?(session: Session): void;
}

export function LaunchForm(props: LaunchFormProps): JSX.Element {
  const { store, notebook, onStarting, onStarted } = props;
  const [values, change] = useValues(props);
  // Kept while a start is in doubt, so that trying again cannot start a second session.
  const [id, setId] = useState(newId);
  const starting = useAction();
  const { value: providers = [] } = useFetched(store.rest.providers);
  const provider = providers.find(({ name }) => name === values.provider);
  const { value: specs = [], error: unlisted } = useSpecs(store, values.provider);
  const spec =
    specs.find(({ name }) => name === values.agent) ??
    specs.find(spec => spec.available) ??
    specs[0];
  // What is typed is for the agent that is shown, also if that is only the default.
  const shown = spec ? changed(values, { agent: spec.name }) : values;
  const set = (changes: Values) => {
    const home = 'provider' in changes && !changes.provider ? { cwd: props.cwd } : {};
    change(changed(shown, { ...changes, ...home }));
  };
  const place = { store, provider: values.provider || undefined };
  const existing = useStore(store, state =>
    shown.conversation_id ? sessionWith(state.sessions.values(), shown) : undefined
  );

  async function start(): Promise<Session> {
    const request = { ...toStart(shown, spec!, notebook), id };
    const others = spec!.capabilities.includes('chat') ? ticked(shown, ALSO) : [];
    const started = others.length
      ? store.rest.request<Session[]>('POST', '_/rivals', { start: request, others })
      : store.rest.start(request).then(session => [session]);
    const sessions = await started.catch((error: ApiError) => {
      if (error.status >= 400 && error.status < 500) setId(newId());
      throw error;
    });
    setId(newId());
    sessions.forEach(session => store.add(session));
    return sessions[0]!;
  }

  /** The message that was typed waits in that session's composer. */
  async function reopen(session: Session): Promise<Session> {
    const draft = draftOf(store, session.id);
    draft.set({
      ...draft.value,
      text: [draft.value.text, shown.prompt].filter(Boolean).join('\n\n')
    });
    return session;
  }

  function submit(event: FormEvent): void {
    event.preventDefault();
    const started = existing ? reopen(existing) : start();
    onStarting?.(started);
    void starting.run(() => started.then(onStarted));
  }

  const trouble = provider?.reason ?? unlisted ?? (spec?.available ? undefined : spec?.reason);
  const agents = specs.map(({ name, title, available }) => [
    name,
    available ? title : `${title} (not available)`
  ]);
  const hasChat = spec?.capabilities.includes('chat');
  const rivals = specs.filter(other => other.available && other.capabilities.includes('chat'));
  const unasked = spec && turnsApprovalsOff(shown, spec);
  return (
    <Form.Provider value={{ values: shown, set }}>
      <form className="ja-launch" aria-label="New session" onSubmit={submit}>
        <ProviderFields providers={providers} />
        <Choice
          label="Agent"
          name="agent"
          options={spec ? agents : [[shown.agent ?? '', trouble ? 'None' : 'Looking…']]}
        />
        {trouble && <p className="ja-launch-error">{trouble}</p>}
        <FolderField {...place} path={shown.cwd ?? ''} onChange={cwd => set({ cwd })} />
        {notebook && hasChat && (
          <Check checked={!shown.unbound} onChange={on => set({ unbound: on ? '' : 'yes' })}>
            Work in the notebook {baseName(notebook)}, with its kernel
          </Check>
        )}
        <Check
          checked={!!spec && isSandboxed(shown, spec)}
          onChange={on => set({ sandbox: on ? 'yes' : 'no' })}
        >
          Run in a sandbox, where it can write only in this project
        </Check>
        <WorktreeFields {...place} rivals={hasChat ? rivals : []} />
        {/* With no network the agents are unknown, and what was written must still show. */}
        {(hasChat || !spec) && <FirstMessage />}
        {spec && <AgentFields {...place} spec={spec} cwd={shown.cwd?.trim() ?? ''} />}
        <div className="ja-launch-end">
          {unasked && (
            <div className="ja-launch-caution" role="alert">
              <Check checked={!!shown.unasked} onChange={on => set({ unasked: on ? 'yes' : '' })}>
                Turn approvals off. In the mode {shown.permission_mode}, {spec.title} runs commands
                and changes files without asking you.
              </Check>
            </div>
          )}
          {starting.error && (
            <p className="ja-launch-error" role="alert">
              {starting.error}
            </p>
          )}
          <button
            type="submit"
            disabled={starting.busy || !spec?.available || (unasked && !shown.unasked)}
          >
            {starting.busy ? 'Starting…' : existing ? 'Open its session' : 'Start'}
          </button>
        </div>
      </form>
    </Form.Provider>
  );
}

/** They outlive a load of the page, as for a login, but not the closing of the form. */
function useValues({ store, agent, cwd }: LaunchFormProps): [Values, (values: Values) => void] {
  const draft = saved<Values>(store, 'launch', {});
  const [values, setValues] = useState(() =>
    changed(draft.value, { ...(agent && { agent }), ...(cwd && { provider: '', cwd }) })
  );
  useEffect(() => () => draft.clear(), [draft]);
  function change(values: Values): void {
    setValues(values);
    // Consent is given afresh each time.
    draft.set({ ...values, unasked: undefined });
  }
  return [values, change];
}

function useSpecs(store: Store, provider?: string) {
  const local = useStore(store, state => state.specs);
  useEffect(() => void store.refreshSpecs(), [store]);
  const far = useFetched(
    useCallback(async () => (provider ? store.rest.farSpecs(provider) : []), [store, provider])
  );
  return provider ? far : { value: local, error: undefined };
}

function FirstMessage(): JSX.Element {
  const value = useValue('prompt');
  return (
    <Field label="First message">
      {id => <textarea id={id} rows={3} placeholder="Optional" {...value} />}
    </Field>
  );
}

function ProviderFields({ providers }: { providers: Provider[] }): JSX.Element | null {
  const chosen = useContext(Form).values.provider;
  if (!providers.length && !chosen) return null;
  const provider = providers.find(({ name }) => name === chosen);
  const options = [['', 'This server'], ...providers.map(({ name, title }) => [name, title])];
  // A form that was kept may name one that is no longer in the settings.
  if (chosen && !provider) options.push([chosen, chosen]);
  return (
    <>
      <Choice label="Run on" name="provider" options={options} />
      <div className="ja-launch-options">
        {Object.entries(provider?.options ?? {}).map(([name, preset]) => (
          <Text
            key={name}
            label={name.replace('gpu', 'GPU')}
            name={OPTION + name}
            placeholder={preset}
          />
        ))}
      </div>
    </>
  );
}
