import React, { useState, type FormEvent } from 'react';

import type { Answer, Request, ToolView } from '../../api';
import { CardBody } from './CardBody';
import { Fold } from './ItemView';
import { chosenAnswers, QuestionField, type Choice } from './QuestionField';
import { reveal } from './reveal';
import { Fields, isDrawn, ToolInput } from './ToolInput';
import { useAction } from './useAction';
import { useArmed } from './useArmed';

interface Props {
  request: Request;
  /** How many more requests are open. */
  behind: number;
  onAnswer(answer: Answer): Promise<unknown>;
}

const BRIEF_LENGTH = 200;

const WORDS = {
  tool: { allow: 'Allow', allow_session: 'Allow for session', deny: 'Deny' },
  plan: { allow: 'Approve', allow_session: 'Approve for session', deny: 'Not yet' },
  question: { allow: 'Answer', allow_session: 'Answer for session', deny: 'Skip' }
};

/** Give it the request's id as its key: nothing of one card may pass to the next. */
export function RequestCard({ request, behind, onAnswer }: Props): JSX.Element {
  const { kind, questions, decisions, view, input } = request;
  const [choices, setChoices] = useState<Record<string, Choice>>({});
  const [reason, setReason] = useState<string | null>(null);
  const [answered, setAnswered] = useState(false);
  const action = useAction();
  const armed = useArmed();

  const words = WORDS[kind] ?? WORDS.tool;
  const title =
    { plan: 'Go ahead with this plan?', question: 'The agent asks', tool: '' }[kind] ||
    `Allow ${reveal(request.tool)}?`;
  const answers = Object.fromEntries(
    questions.map(({ text }) => [text, chosenAnswers(choices[text])])
  );
  const complete = Object.values(answers).every(chosen => chosen.length);
  const answer = (given: Answer) => void action.run(() => onAnswer(given)).then(setAnswered);
  const deny = (event: FormEvent) => {
    event.preventDefault();
    answer({ decision: 'deny', message: reason?.trim() || undefined });
  };

  return (
    <section className="ja-card" data-kind={kind} aria-label={title}>
      <div className="ja-card-title" role="alert">
        <span>{title}</span>
        {behind > 0 && <span className="ja-card-count">{behind} more waiting</span>}
      </div>
      <CardBody>
        {questions.map(question => (
          <QuestionField
            key={question.text}
            question={question}
            choice={choices[question.text]}
            disabled={!armed}
            onChange={choice => setChoices({ ...choices, [question.text]: choice })}
          />
        ))}
        {!questions.length && <ToolInput view={view} input={input} />}
        {kind === 'tool' && isDrawn(view) && <RestOfInput view={view} input={input} />}
      </CardBody>
      {action.error && (
        <p className="ja-error" role="alert">
          {action.error}
        </p>
      )}
      <fieldset className="ja-card-actions" disabled={!armed || action.busy || answered}>
        {reason === null ? (
          <>
            {decisions.includes('allow_session') && (
              <button
                className="ja-button ja-wide"
                disabled={!complete}
                onClick={() => answer({ decision: 'allow_session', answers })}
              >
                {words.allow_session}
              </button>
            )}
            {decisions.includes('deny') && (
              <button className="ja-button ja-danger" onClick={() => setReason('')}>
                {words.deny}
              </button>
            )}
            {decisions.includes('allow') && (
              <button
                className="ja-button ja-primary"
                disabled={!complete}
                onClick={() => answer({ decision: 'allow', answers })}
              >
                {words.allow}
              </button>
            )}
          </>
        ) : (
          // Deny stays where it was, so that a second tap denies with no reason.
          <form onSubmit={deny}>
            <input
              className="ja-input ja-wide"
              aria-label="Reason"
              placeholder="Say why, or what to do instead (optional)"
              value={reason}
              onChange={event => setReason(event.currentTarget.value)}
            />
            <button className="ja-button ja-danger ja-primary">{words.deny}</button>
            <button type="button" className="ja-button" onClick={() => setReason(null)}>
              Back
            </button>
          </form>
        )}
      </fieldset>
    </section>
  );
}

/** A flag beside a command can matter as much as the command, so the brief fields are in view. */
function RestOfInput({ view, input }: { view: ToolView; input: Request['input'] }): JSX.Element {
  const drawn: unknown[] = [
    view.command,
    view.markdown,
    ...(view.edits ?? []).flatMap(Object.values)
  ];
  const brief = Object.entries(input).filter(
    ([, value]) =>
      value &&
      typeof value !== 'object' &&
      `${value}`.length <= BRIEF_LENGTH &&
      !drawn.includes(value)
  );
  return (
    <div>
      {brief.map(([name, value]) => (
        <p key={name} className="ja-card-field">
          {reveal(`${name}: ${value}`)}
        </p>
      ))}
      <Fold name="All of the input" gist="">
        <Fields input={input} />
      </Fold>
    </div>
  );
}
