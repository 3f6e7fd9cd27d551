import React, {
  useLayoutEffect,
  useRef,
  useState,
  type KeyboardEvent,
  type SyntheticEvent
} from 'react';

import { MAX_MESSAGE_BYTES, type Session, type SlashCommand } from '../../api';
import { Attachments } from '../attachments/Attachments';
import { uploadsOf } from '../attachments/uploads';
import { Dictate } from '../speech/Dictate';
import type { Chat } from './context';
import { conversationOf } from './conversation';
import { draftOf } from './draft';
import { Icon, IconButton } from './Icon';
import { sends } from './keys';
import { outboxOf } from './outbox';
import { useWatched } from './watched';
import { useAction } from './useAction';
import { useCompletion } from './useCompletion';
import { useModule } from './useModule';
import { useRecall } from './useRecall';

const loadSendWhen = () => import('./SendWhen');

interface Props {
  chat: Chat;
  session: Session;
  commands: SlashCommand[];
  /** Whether there is a turn to stop. */
  stoppable: boolean;
}

export function Composer({ chat, session, commands, stoppable }: Props): JSX.Element {
  const { store } = chat;
  const draft = draftOf(store, session.id);
  const { text, files } = useWatched(draft);
  const stopping = useAction();
  const conversation = conversationOf(store, session.id);
  const write = (text: string) => draft.set({ ...draft.value, text });

  const field = useRef<HTMLTextAreaElement>(null);
  const picker = useRef<HTMLInputElement>(null);
  const recall = useRecall(conversation, write);
  const completion = useCompletion(chat, commands, field, write);

  const attaches = session.capabilities.includes('attachments');
  const tooLong = new TextEncoder().encode(text).length > MAX_MESSAGE_BYTES;
  const canSend = Boolean(text.trim() || files.length) && !tooLong;

  const [scheduling, setScheduling] = useState(false);
  const sendWhen = useModule(scheduling ? loadSendWhen : undefined);
  if (scheduling && !text && !files.length) setScheduling(false);

  // The field is left uncontrolled: writing to it while a person types upsets IMEs and autocorrect.
  // It follows the draft at once, since a key that came before the next render would undo a change.
  useLayoutEffect(() => {
    const show = () => {
      if (field.current!.value !== draft.value.text) field.current!.value = draft.value.text;
    };
    show();
    return draft.watch(show);
  }, [draft]);

  function send(): void {
    // With the form open, a habitual Enter must not send at once what is meant for later.
    if (!canSend || scheduling) return;
    outboxOf(store).sendDraft(session.id);
    completion.close();
    conversation.showEnd();
  }

  function closeSendWhen(): void {
    setScheduling(false);
    field.current?.focus();
  }

  function onKeyDown(event: KeyboardEvent<HTMLTextAreaElement>): void {
    if (completion.takeKey(event)) return;
    recall(event);
    if (sends(event)) {
      event.preventDefault();
      send();
    }
  }

  function takeFiles(event: SyntheticEvent, { files: given }: DataTransfer): void {
    if (!attaches || !given.length) return;
    event.preventDefault();
    uploadsOf(store).attach(session.id, given);
  }

  const error = tooLong
    ? `A message may hold ${MAX_MESSAGE_BYTES >> 10} kB at most. Shorten it${attaches ? ', or attach it as a file' : ''}.`
    : stopping.error;
  return (
    <div
      className="ja-composer"
      onDrop={event => takeFiles(event, event.dataTransfer)}
      onDragOver={event => event.dataTransfer.types.includes('Files') && event.preventDefault()}
    >
      {completion.list}
      {error && (
        <p className="ja-error" role="alert">
          {error}
        </p>
      )}
      <Attachments {...chat} />
      {scheduling && sendWhen && (
        <sendWhen.SendWhen chat={chat} session={session} onClose={closeSendWhen} />
      )}
      {scheduling && sendWhen === null && (
        <p className="ja-error" role="alert">
          “Send when” could not be loaded. Press the clock again to send without it.
        </p>
      )}
      <div className="ja-composer-row" data-drafted={canSend}>
        {attaches && (
          <IconButton
            icon="plus"
            label="Attach photos or files"
            onClick={() => picker.current?.click()}
          />
        )}
        <input
          ref={picker}
          type="file"
          multiple
          hidden
          onChange={({ currentTarget }) => {
            uploadsOf(store).attach(session.id, currentTarget.files ?? []);
            currentTarget.value = '';
          }}
        />
        <div className="ja-growing" data-text={text.slice(0, 2000)}>
          <textarea
            ref={field}
            rows={1}
            aria-label="Message"
            placeholder={session.state === 'interrupted' ? 'Send to resume' : 'Message'}
            {...completion.fieldProps}
            onInput={event => {
              write(event.currentTarget.value);
              completion.look();
            }}
            onKeyDown={onKeyDown}
            // What is copied from a spreadsheet comes with a picture of itself.
            onPaste={event =>
              event.clipboardData.getData('text/plain') || takeFiles(event, event.clipboardData)
            }
          />
        </div>
        {(canSend || scheduling) && (
          <button
            className="ja-icon-button"
            aria-label="Send when…"
            title="Send when…"
            aria-expanded={scheduling}
            onClick={() => setScheduling(!scheduling)}
          >
            <Icon name="clock" />
          </button>
        )}
        <Dictate {...chat} />
        {stoppable && session.state === 'running' && session.capabilities.includes('interrupt') && (
          <IconButton
            icon="stop"
            label="Stop"
            onClick={() => void stopping.run(() => store.rest.interrupt(session.id))}
          />
        )}
        <button
          className="ja-icon-button ja-primary"
          aria-label="Send"
          disabled={!canSend || scheduling}
          // Keeps the focus in the field, and so the keyboard open.
          onMouseDown={event => event.preventDefault()}
          onClick={send}
        >
          <Icon name="up" />
        </button>
      </div>
    </div>
  );
}
