import React, { useCallback, useEffect, useState, type FormEvent } from 'react';

import {
  newId,
  type ApiError,
  type Mode,
  type Provider,
  type Session,
  type Start,
  type Store
} from '../../api';
import { useAction } from '../chat/useAction';
import { useStore } from '../useStore';
import { AgentFields } from './AgentFields';
import { Field, VERBATIM } from './fields';
import { FolderField } from './FolderField';
import { useFetched } from './useFetched';
import { splitWords } from './words';
import { WorktreeFields } from './WorktreeFields';

const OPTION = 'option:';

export interface LaunchFormProps {
  store: Store;
  cwd?: string;
  agent?: string;
  onStarted(session: Session): void;
}

export function LaunchForm({ store, onStarted, ...given }: LaunchFormProps): JSX.Element {
  const [agent, setAgent] = useState(given.agent);
  const [cwd, setCwd] = useState(given.cwd ?? '');
  // Its field is gone while another machine's agents are looked up.
  const [prompt, setPrompt] = useState('');
  const [provider, setProvider] = useState<Provider>();
  // Kept while a start is in doubt, so that trying again cannot start a second session.
  const [id, setId] = useState(newId);
  const starting = useAction();
  const { value: specs = [], error: unlisted } = useSpecs(store, provider);
  const spec =
    specs.find(({ name }) => name === agent) ?? specs.find(spec => spec.available) ?? specs[0];
  const place = { store, provider: provider?.name };

  async function start(wish: Start): Promise<void> {
    const session = await store.rest.start(wish).catch((error: ApiError) => {
      if (error.status >= 400 && error.status < 500) setId(newId());
      throw error;
    });
    setId(newId());
    store.add(session);
    onStarted(session);
  }

  function submit(event: FormEvent<HTMLFormElement>): void {
    event.preventDefault();
    const form = new FormData(event.currentTarget);
    const chosen = {
      id,
      agent: spec!.name,
      cwd: cwd.trim() || undefined,
      provider: provider?.name
    };
    void starting.run(async () => start({ ...read(form), ...chosen }));
  }

  function move(to?: Provider): void {
    setProvider(to);
    setCwd(to ? '' : (given.cwd ?? ''));
  }

  const trouble = provider?.reason ?? unlisted ?? (spec?.available ? undefined : spec?.reason);
  return (
    <form className="ja-launch" aria-label="New session" onSubmit={submit}>
      <ProviderFields store={store} provider={provider} onChange={move} />
      <Field label="Agent">
        {id => (
          <select
            id={id}
            value={spec?.name ?? ''}
            onChange={event => setAgent(event.currentTarget.value)}
          >
            {!spec && <option value="">{trouble ? 'None' : 'Looking…'}</option>}
            {specs.map(({ name, title, available }) => (
              <option key={name} value={name}>
                {available ? title : `${title} (not available)`}
              </option>
            ))}
          </select>
        )}
      </Field>
      {trouble && <p className="ja-launch-error">{trouble}</p>}
      <FolderField {...place} path={cwd} onChange={setCwd} />
      <WorktreeFields />
      {spec?.capabilities.includes('chat') && (
        <Field label="First message">
          {id => (
            <textarea
              id={id}
              name="prompt"
              rows={3}
              placeholder="Optional"
              value={prompt}
              onChange={event => setPrompt(event.currentTarget.value)}
            />
          )}
        </Field>
      )}
      {spec && <AgentFields key={spec.name} {...place} spec={spec} cwd={cwd.trim()} />}
      <div className="ja-launch-end">
        {starting.error && (
          <p className="ja-launch-error" role="alert">
            {starting.error}
          </p>
        )}
        <button type="submit" disabled={starting.busy || !spec?.available}>
          {starting.busy ? 'Starting…' : 'Start'}
        </button>
      </div>
    </form>
  );
}

/** The fields that keep their own values. */
function read(form: FormData): Omit<Start, 'agent'> {
  const text = (name: string) => `${form.get(name) ?? ''}`.trim() || undefined;
  const options = [...form.keys()].filter(name => name.startsWith(OPTION) && text(name));
  return {
    args: splitWords(text('args') ?? ''),
    mode: text('mode') as Mode | undefined,
    model: text('model'),
    permission_mode: text('permission_mode'),
    conversation_id: text('conversation_id'),
    prompt: text('prompt'),
    worktree: form.has('worktree') ? { branch: text('branch'), base: text('base') } : undefined,
    provider_options: Object.fromEntries(
      options.map(name => [name.slice(OPTION.length), text(name)!])
    )
  };
}

function useSpecs(store: Store, provider?: Provider) {
  const near = useStore(store, state => state.specs);
  useEffect(() => void store.refreshSpecs(), [store]);
  const far = useFetched(
    useCallback(async () => provider && store.rest.farSpecs(provider.name), [store, provider])
  );
  return provider ? far : { value: near, error: undefined };
}

interface ProviderProps {
  store: Store;
  provider?: Provider;
  onChange(provider?: Provider): void;
}

function ProviderFields({ store, provider, onChange }: ProviderProps): JSX.Element | null {
  const { value: providers } = useFetched(store.rest.providers);
  if (!providers?.length) return null;
  return (
    <>
      <Field label="Run on">
        {id => (
          <select
            id={id}
            value={provider?.name ?? ''}
            onChange={event =>
              onChange(providers.find(({ name }) => name === event.currentTarget.value))
            }
          >
            <option value="">This server</option>
            {providers.map(({ name, title }) => (
              <option key={name} value={name}>
                {title}
              </option>
            ))}
          </select>
        )}
      </Field>
      <div key={provider?.name} className="ja-launch-options">
        {Object.entries(provider?.options ?? {}).map(([name, preset]) => (
          <Field key={name} label={name.replace('gpu', 'GPU')}>
            {id => <input id={id} name={OPTION + name} placeholder={preset} {...VERBATIM} />}
          </Field>
        ))}
      </div>
    </>
  );
}
