import React, {
  useEffect,
  useLayoutEffect,
  useRef,
  useState,
  useSyncExternalStore,
  type ReactNode
} from 'react';

import { ROWS_AROUND, type Conversation } from './conversation';
import { Icon } from './Icon';
import { ItemView } from './ItemView';
import { Scroller } from './scroller';

const ROWS_BEFORE_MOVING = 25;
// After a longer silence, the time is shown.
const PAUSE_MS = 20 * 60_000;

interface Props {
  conversation: Conversation;
  cwd: string;
  /** The index of an item to open at, and to mark. */
  found?: number;
  /** Drawn after the last item. */
  children: ReactNode;
}

/** However long the conversation is, only the rows around the reader's place are drawn. */
export function Transcript({ conversation, cwd, found, children }: Props): JSX.Element {
  useSyncExternalStore(conversation.watch, () => conversation.version);
  const frame = useRef<HTMLDivElement>(null);
  const scroller = useRef<Scroller>();
  const [start] = useState(() =>
    found === undefined ? conversation.place : { index: found, offset: 16 }
  );
  // Null follows the end.
  const [centre, setCentre] = useState(start?.index ?? null);

  const { count } = conversation;
  const middle = Math.min(centre ?? count, count);
  const first = Math.max(0, middle - ROWS_AROUND);
  const end = Math.min(count, middle + ROWS_AROUND);
  const items = conversation.around(middle, first, end);
  const latestTodos = items.findLast(item => item.view?.todos?.length);
  const hasOlder = Boolean(items[0]?.index);
  const reachesEnd = count === 0 || items.at(-1)?.index === count - 1;

  useLayoutEffect(() => {
    const made = new Scroller(frame.current!, start, place => {
      conversation.place = place;
      setCentre(before =>
        place && before !== null && Math.abs(place.index - before) < ROWS_BEFORE_MOVING
          ? before
          : (place?.index ?? null)
      );
    });
    scroller.current = made;
    const followEnd = () => made.followEnd();
    conversation.wishes.addEventListener('end', followEnd);
    return () => {
      conversation.wishes.removeEventListener('end', followEnd);
      made.dispose();
    };
  }, [conversation, start]);
  useLayoutEffect(() => scroller.current?.drawn(reachesEnd));
  useEffect(() => void conversation.fill(first, end));

  return (
    <div className="ja-transcript">
      <div ref={frame} className="ja-scroll" role="region" aria-label="Conversation" tabIndex={0}>
        <div className="ja-items">
          {hasOlder && <p className="ja-faint">Loading earlier messages…</p>}
          {items.map((item, place) => (
            <ItemView
              key={item.id}
              item={item}
              cwd={cwd}
              found={item.index === found}
              unfolded={item === latestTodos}
              showsTime={
                Date.parse(item.time) - Date.parse(items[place - 1]?.time ?? '') > PAUSE_MS
              }
            />
          ))}
          {conversation.error && (
            <p className="ja-error" role="alert">
              {conversation.error}
            </p>
          )}
          {reachesEnd && children}
        </div>
      </div>
      {centre !== null && (
        <button
          className="ja-icon-button ja-to-end"
          aria-label="Go to the latest message"
          onClick={() => conversation.showEnd()}
        >
          <Icon name="down" />
        </button>
      )}
    </div>
  );
}
