import React, {
  useLayoutEffect,
  useRef,
  useState,
  type FormEvent,
  type KeyboardEvent
} from 'react';

import { isLive, type Store } from '../../api';
import { TerminalView, type TerminalHandle } from '../terminal';
import { useStore } from '../useStore';

const ESCAPE = '\x1b';
const ARROWS = { '←': ['Left', 'D'], '↑': ['Up', 'A'], '↓': ['Down', 'B'], '→': ['Right', 'C'] };

/** What was left in each session's line field. It is never stored, since it may be a password. */
const leftLines = new Map<string, string>();

/** A terminal with the keys that a phone's keyboard lacks. Only Fit changes its size. */
export function KeyedTerminal({
  store,
  sessionId
}: {
  store: Store;
  sessionId: string;
}): JSX.Element {
  const terminal = useRef<TerminalHandle>(null);
  const line = useRef<HTMLInputElement>(null);
  const [ctrl, setCtrl] = useState(false);
  const live = useStore(
    store,
    state => state.connection === 'online' && isLive(state.sessions.get(sessionId))
  );

  useLayoutEffect(() => {
    const field = line.current!;
    field.value = leftLines.get(sessionId) ?? '';
    return () => void leftLines.set(sessionId, field.value);
  }, [sessionId]);

  function withCtrl(keys: string): string {
    if (!ctrl || !/^[ ?-~]$/.test(keys)) return keys;
    setCtrl(false);
    return keys === '?' ? '\x7f' : String.fromCharCode(keys.charCodeAt(0) & 0x1f);
  }

  /** A key comes after what is in the line field, so that Tab completes it and Enter runs it. */
  function press(keys: string): void {
    if (!terminal.current?.isLive()) return;
    setCtrl(false);
    if (line.current!.value && keys !== ESCAPE) {
      // Unless the paste is marked as one, agents take the key for a part of it.
      terminal.current.paste(line.current!.value);
      line.current!.value = '';
    }
    terminal.current.send(keys);
  }

  function arrow(letter: string): void {
    press((ctrl ? '\x1b[1;5' : terminal.current?.applicationCursor() ? '\x1bO' : '\x1b[') + letter);
  }

  function enter(event?: FormEvent): void {
    event?.preventDefault();
    press('\r');
  }

  /** In an empty field, Tab moves the focus as usual. */
  function complete(event: KeyboardEvent): void {
    if (event.key !== 'Tab' || event.shiftKey || !line.current!.value) return;
    event.preventDefault();
    press('\t');
  }

  function holdCtrl(): void {
    setCtrl(!ctrl);
    if (!ctrl) terminal.current?.focus();
  }

  return (
    <div className="ja-keyed">
      <div className="ja-keyed-screen">
        <TerminalView
          ref={terminal}
          store={store}
          sessionId={sessionId}
          sizing="follow"
          fontSize={12}
          mapKeys={withCtrl}
        />
      </div>
      <fieldset disabled={!live}>
        {/* A key leaves the focus where it is, and so the keyboard open. */}
        <div className="ja-keys" onMouseDown={event => event.preventDefault()}>
          <button onClick={() => press(ESCAPE)}>Esc</button>
          <button onClick={() => press('\t')}>Tab</button>
          <button aria-label="Shift+Tab" onClick={() => press('\x1b[Z')}>
            ⇧Tab
          </button>
          <button aria-pressed={ctrl} onClick={holdCtrl}>
            Ctrl
          </button>
          {Object.entries(ARROWS).map(([sign, [name, letter]]) => (
            <button key={sign} aria-label={name} onClick={() => arrow(letter!)}>
              {sign}
            </button>
          ))}
          <button onClick={() => enter()}>Enter</button>
        </div>
        <form className="ja-keyed-line" onSubmit={enter}>
          <input
            ref={line}
            className="ja-input"
            aria-label="Type or paste a line"
            placeholder="Type or paste a line"
            autoCapitalize="none"
            autoComplete="off"
            autoCorrect="off"
            spellCheck={false}
            enterKeyHint="enter"
            onKeyDown={complete}
          />
          <button type="button" className="ja-button" onClick={() => terminal.current?.fit()}>
            Fit to my screen
          </button>
        </form>
      </fieldset>
    </div>
  );
}
