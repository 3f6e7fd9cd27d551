import React, {
  useCallback,
  useEffect,
  useId,
  useState,
  type FormEvent,
  type ReactNode
} from 'react';

import {
  newId,
  type ApiError,
  type Capability,
  type Mode,
  type Session,
  type Spec,
  type Start,
  type Store
} from '../../api';
import { useAction } from '../chat/useAction';
import { useStore } from '../useStore';
import { FolderField, VERBATIM } from './FolderField';
import { useFetched } from './useFetched';
import { splitWords } from './words';

export interface LaunchFormProps {
  store: Store;
  cwd?: string;
  agent?: string;
  onStarted(session: Session): void;
}

/** Whether the user must say what to run. */
export function needsCommand(spec: Spec): boolean {
  return spec.name === 'command';
}

export function LaunchForm({ store, onStarted, ...given }: LaunchFormProps): JSX.Element {
  const specs = useStore(store, state => state.specs);
  const [agent, setAgent] = useState(given.agent);
  const [cwd, setCwd] = useState(given.cwd ?? '');
  // Kept while a start is in doubt, so that trying again cannot start a second session.
  const [id, setId] = useState(newId);
  const starting = useAction();
  useEffect(() => void store.refreshSpecs(), [store]);

  const spec = specs.find(spec => (agent ? spec.name === agent : spec.available)) ?? specs[0];
  if (!spec) return <p className="ja-sessions-empty">Waiting for the list of agents…</p>;

  async function start(form: FormData): Promise<void> {
    const text = (name: string) => `${form.get(name) ?? ''}`.trim() || undefined;
    const wish: Start = {
      id,
      agent: spec!.name,
      cwd: cwd.trim() || undefined,
      args: splitWords(text('args') ?? ''),
      mode: text('mode') as Mode | undefined,
      model: text('model'),
      permission_mode: text('permission_mode'),
      conversation_id: text('conversation_id'),
      prompt: text('prompt')
    };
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
    void starting.run(() => start(form));
  }

  return (
    <form className="ja-launch" aria-label="New session" onSubmit={submit}>
      <Field label="Agent">
        {id => (
          <select id={id} value={spec.name} onChange={event => setAgent(event.currentTarget.value)}>
            {specs.map(({ name, title, available }) => (
              <option key={name} value={name}>
                {available ? title : `${title} (not available)`}
              </option>
            ))}
          </select>
        )}
      </Field>
      {!spec.available && <p className="ja-launch-error">{spec.reason}</p>}
      <FolderField store={store} path={cwd} onChange={setCwd} />
      <AgentFields key={spec.name} store={store} spec={spec} cwd={cwd.trim()} />
      {spec.capabilities.includes('chat') && (
        <Field label="First message">
          {id => <textarea id={id} name="prompt" rows={3} placeholder="Optional" />}
        </Field>
      )}
      {starting.error && (
        <p className="ja-launch-error" role="alert">
          {starting.error}
        </p>
      )}
      <button type="submit" disabled={starting.busy || !spec.available}>
        {starting.busy ? 'Starting…' : 'Start'}
      </button>
    </form>
  );
}

interface AgentFieldsProps {
  store: Store;
  spec: Spec;
  cwd: string;
}

/** Only what this agent can do. Keyed by agent, so that no choice carries over to another. */
function AgentFields(props: AgentFieldsProps): JSX.Element {
  const { spec } = props;
  const can = (capability: Capability) => spec.capabilities.includes(capability);
  const defaults = "The agent's default";
  return (
    <>
      {can('conversations') && <PastConversations key={props.cwd} {...props} />}
      <div className="ja-launch-row">
        {spec.permission_modes.length > 0 && (
          <Choice
            label="Permission mode"
            name="permission_mode"
            options={[['', defaults], ...spec.permission_modes.map(mode => [mode, mode])]}
          />
        )}
        {can('model') && (
          <Field label="Model">
            {id => (
              <>
                <input id={id} name="model" list={`${id}s`} placeholder={defaults} {...VERBATIM} />
                <datalist id={`${id}s`}>
                  {spec.models.map(model => (
                    <option key={model} value={model} />
                  ))}
                </datalist>
              </>
            )}
          </Field>
        )}
      </div>
      {can('terminal') && can('remote') && (
        <Choice
          label="Mode"
          name="mode"
          options={[
            ['local', 'Local: its own terminal, and chat'],
            ['remote', 'Remote: chat only']
          ]}
        />
      )}
      <Field label={needsCommand(spec) ? 'Command' : 'Arguments'}>
        {id => (
          <input
            id={id}
            name="args"
            required={needsCommand(spec)}
            placeholder={needsCommand(spec) ? 'python train.py' : 'Optional'}
            {...VERBATIM}
          />
        )}
      </Field>
    </>
  );
}

function PastConversations({ store, spec, cwd }: AgentFieldsProps): JSX.Element {
  const { value = [] } = useFetched(
    useCallback(() => store.rest.pastConversations(spec.name, cwd), [store, spec.name, cwd])
  );
  const when = (time: string) =>
    new Date(time).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'short' });
  const past = value.map(({ id, title, time }) => [id, `${title} (${when(time)})`]);
  return (
    <Choice label="Conversation" name="conversation_id" options={[['', 'A new one'], ...past]} />
  );
}

function Choice({ label, name, options }: { label: string; name: string; options: string[][] }) {
  return (
    <Field label={label}>
      {id => (
        <select id={id} name={name}>
          {options.map(([value, words]) => (
            <option key={value} value={value}>
              {words}
            </option>
          ))}
        </select>
      )}
    </Field>
  );
}

function Field({ label, children }: { label: string; children(id: string): ReactNode }) {
  const id = useId();
  return (
    <div className="ja-launch-field">
      <label htmlFor={id}>{label}</label>
      {children(id)}
    </div>
  );
}
