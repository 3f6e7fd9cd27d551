import React, {
  forwardRef,
  useContext,
  useEffect,
  useImperativeHandle,
  useRef,
  useState
} from 'react';

import { at, isLive, type Store } from '../../api';
import { IconButton } from '../chat/Icon';
import { codeIsMissing } from '../chat/useModule';
import { FileOpener } from '../paths';
import { describeTrouble } from '../sessions/describe';
import { useStore } from '../useStore';
import { copy } from './clipboard';
import type { FeedState } from './feed';
import { FindBar } from './FindBar';
import type { Pane } from './pane';
import { useInView } from './useInView';

export interface TerminalHandle {
  /** Until it is, what is sent or pasted is dropped. */
  isLive(): boolean;
  send(keys: string): void;
  paste(text: string): void;
  /** Resize the terminal to this pane, whoever had its size. */
  fit(): void;
  focus(): void;
  find(): void;
  /** Whether the program wants arrow keys as `ESC O A` rather than `ESC [ A`. */
  applicationCursor(): boolean;
}

export interface TerminalProps {
  store: Store;
  sessionId: string;
  visible?: boolean;
  /** `follow` asks for no size of its own until `fit()` is called. */
  sizing?: 'fit' | 'follow';
  mapKeys?: (keys: string) => string;
  fontSize?: number;
  screenReaderMode?: boolean;
}

/** A session's terminal. It fills its parent, and loads nothing until it is first seen. */
export const TerminalView = forwardRef<TerminalHandle, TerminalProps>(function View(props, ref) {
  const { store, sessionId, fontSize = 13, screenReaderMode = false } = props;
  const node = useRef<HTMLDivElement>(null);
  const latest = useRef(props);
  latest.current = props;
  const openFile = useRef(useContext(FileOpener));
  // What had the focus when the terminal, not loaded yet, was asked to take it.
  const takesFocusFrom = useRef<Element | null>();
  const [pane, setPane] = useState<Pane>();
  const [feed, setFeed] = useState<FeedState>('connecting');
  const [error, setError] = useState<string>();
  const [offer, setOffer] = useState<string>();
  const [misfit, setMisfit] = useState(false);
  const [fitted, setFitted] = useState(false);
  const [findsAsked, setFindsAsked] = useState(0);
  const [matches, setMatches] = useState<{ resultIndex: number; resultCount: number }>();

  const visible = useInView(node) && props.visible !== false;
  const seen = useRef(false);
  const wanted = (seen.current ||= visible);
  useEffect(() => {
    if (!wanted) return;
    let made: Pane | undefined;
    let gone = false;
    import('./pane').then(
      ({ Pane }) => {
        // The cleanup below may come a frame after the node has gone.
        if (gone || !node.current) return;
        made = new Pane(node.current, {
          mapKeys: keys => latest.current.mapKeys?.(keys) ?? keys,
          openFile: openFile.current,
          onState: setFeed,
          onError: setError,
          onCopyOffer: setOffer,
          onMisfit: setMisfit,
          onMatches: setMatches,
          onFind: () => setFindsAsked(count => count + 1)
        });
        if (takesFocusFrom.current === document.activeElement) made.xterm.focus();
        setPane(made);
      },
      () => {
        codeIsMissing.set(true);
        setError('The terminal could not be loaded. Save your work, and reload the page.');
      }
    );
    return () => {
      gone = true;
      made?.dispose();
    };
  }, [wanted]);

  const asksForSize = props.sizing !== 'follow' || fitted;
  useEffect(
    () => pane?.configure({ visible, asksForSize, fontSize, screenReaderMode }),
    [pane, visible, asksForSize, fontSize, screenReaderMode]
  );

  const connection = useStore(store, state => state.connection);
  const online = connection === 'online';
  const running = useStore(store, state => isLive(state.sessions.get(sessionId)));
  // Changes when there is something new to connect to: another host, or another saved screen.
  const source = useStore(store, ({ sessions, erasures }) => {
    const session = sessions.get(sessionId);
    return session && (running ? `host ${session.host_pid}` : `${session.state} ${erasures}`);
  });
  useEffect(() => {
    if (!pane || !online || !source) return;
    pane.connect(store.rest.socketUrl(at(sessionId, 'terminal')), !running);
    return () => pane.disconnect();
  }, [pane, store, sessionId, online, source, running]);

  function fit(): void {
    setFitted(true);
    pane?.fit();
  }

  const state = online ? feed : 'down';
  useImperativeHandle(ref, () => ({
    isLive: () => state === 'live',
    send: keys => pane?.send(keys),
    paste: text => pane?.xterm.paste(text),
    fit,
    focus: () => (pane ? pane.xterm.focus() : (takesFocusFrom.current = document.activeElement)),
    find: () => setFindsAsked(count => count + 1),
    applicationCursor: () => pane?.xterm.modes.applicationCursorKeysMode ?? false
  }));

  return (
    <div className="ja-terminal" data-state={state}>
      {/* The browser's own menu can copy and paste here; Lab's cannot. */}
      <div ref={node} className="ja-terminal-screen" data-jp-suppress-context-menu />
      {pane && findsAsked > 0 && (
        <FindBar
          pane={pane}
          matches={matches}
          asked={findsAsked}
          onClose={() => setFindsAsked(0)}
        />
      )}
      <div className="ja-terminal-notes" role="status">
        {state === 'down' && pane && (
          <p>{describeTrouble(connection) ?? describeTrouble('offline')}</p>
        )}
        {error && (
          <p>
            {error}
            <IconButton icon="close" label="Dismiss" onClick={() => setError(undefined)} />
          </p>
        )}
        {offer && (
          <p>
            The program offers text to copy.
            <button
              className="ja-terminal-copy"
              onClick={() =>
                copy(offer).then(
                  () => setOffer(undefined),
                  (failure: Error) => setError(failure.message)
                )
              }
            >
              Copy
            </button>
            <IconButton icon="close" label="Dismiss" onClick={() => setOffer(undefined)} />
          </p>
        )}
      </div>
      {state === 'live' && running && misfit && props.sizing !== 'follow' && (
        <button
          className="ja-terminal-fit"
          title="Another view has the size"
          onClick={fit}
          onMouseDown={event => event.preventDefault()}
        >
          Fit to this pane
        </button>
      )}
    </div>
  );
});
