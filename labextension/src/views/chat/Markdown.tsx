/**
 * Markdown drawn as React elements. No HTML of an agent's is ever parsed, so there is nothing to
 * sanitize: tags stay text, and images become links that load nothing by themselves.
 */
import { Lexer, Tokenizer, type MarkedToken, type Token, type Tokens } from 'marked';
import React, { memo, useMemo, type ReactNode } from 'react';

import { newId } from '../../api';
import { asPlace, FileOpener } from '../paths';
import { Code } from './Code';
import { FileLink, WithFileLinks } from './FileLink';
import { LongText } from './LongText';
import { reveal } from './reveal';
import { isTame } from './tame';

/** The lexer drops a definition whose label it has seen, and that text would go unread. */
class KeepingTokenizer extends Tokenizer {
  override def(source: string): Tokens.Def | undefined {
    const token = super.def(source);
    return token && token.tag in this.lexer.tokens.links ? { ...token, tag: newId() } : token;
  }
}

export const Markdown = memo(function Markdown({ text }: { text: string }) {
  const tokens = useMemo(
    () =>
      isTame(text)
        ? Lexer.lex(text, { gfm: true, breaks: true, tokenizer: new KeepingTokenizer() })
        : null,
    [text]
  );
  if (!tokens) {
    return <LongText text={text} className="ja-plain" />;
  }
  return (
    <div className="ja-markdown">
      {tokens.map((token, place) => (
        <Block key={place} token={token} />
      ))}
    </div>
  );
});

/** While a reply streams, only its last block is drawn again. */
const Block = memo(
  function Block({ token }: { token: Token }) {
    return <>{draw(token as MarkedToken)}</>;
  },
  (before, after) => before.token.raw === after.token.raw && !after.token.raw.includes('[')
);

function drawAll(tokens: Token[]): ReactNode {
  return tokens.map((token, place) => (
    <React.Fragment key={place}>{draw(token as MarkedToken)}</React.Fragment>
  ));
}

function draw(token: MarkedToken): ReactNode {
  switch (token.type) {
    case 'space':
      return null;
    case 'def':
      return <p className="ja-plain">{token.raw.trimEnd()}</p>;
    case 'paragraph':
      return <p>{drawAll(token.tokens)}</p>;
    case 'heading':
      return React.createElement(`h${Math.min(token.depth + 1, 6)}`, null, drawAll(token.tokens));
    case 'code':
      return <Code text={token.text} language={token.lang?.split(/\s/)[0]} />;
    case 'blockquote':
      return <blockquote>{drawAll(token.tokens)}</blockquote>;
    case 'list':
      return token.ordered ? (
        <ol start={Number(token.start)}>{drawAll(token.items)}</ol>
      ) : (
        <ul>{drawAll(token.items)}</ul>
      );
    case 'list_item':
      return <li>{drawAll(token.tokens)}</li>;
    case 'checkbox':
      return token.checked ? '☑ ' : '☐ ';
    case 'table':
      return <Table table={token} />;
    case 'hr':
      return <hr />;
    case 'br':
      return <br />;
    case 'strong':
    case 'em':
    case 'del':
      return React.createElement(token.type, null, drawAll(token.tokens));
    case 'codespan':
      return (
        <code>
          <FileLink place={asPlace(token.text)}>{token.text}</FileLink>
        </code>
      );
    case 'link':
      return <Link address={token.href}>{drawAll(token.tokens)}</Link>;
    case 'image':
      return <Link address={token.href}>{`Image: ${token.text || token.href}`}</Link>;
    case 'html':
      return token.block ? <p className="ja-plain">{token.text.trimEnd()}</p> : token.text;
    case 'text':
      return token.tokens ? drawAll(token.tokens) : <WithFileLinks text={decode(token)} />;
    default:
      return token.text;
  }
}

function Link({ address, children }: { address: string; children: ReactNode }): JSX.Element {
  // A link's text may itself read as a path.
  const plain = <FileOpener.Provider value={undefined}>{children}</FileOpener.Provider>;
  // A relative address would be a request to Jupyter, made with the user's login.
  if (!/^(https?:\/\/|mailto:)/i.test(address)) {
    return (
      <FileLink place={asPlace(address)}>
        <span title={address}>{plain}</span>
      </FileLink>
    );
  }
  return (
    <a href={address} title={address} target="_blank" rel="noopener noreferrer">
      {plain}
    </a>
  );
}

function Table({ table }: { table: Tokens.Table }): JSX.Element {
  const cells = (row: Tokens.TableCell[], Cell: 'th' | 'td') =>
    row.map((cell, place) => (
      <Cell key={place} data-align={cell.align}>
        {drawAll(cell.tokens)}
      </Cell>
    ));
  return (
    <div className="ja-table" tabIndex={0}>
      <table>
        <thead>
          <tr>{cells(table.header, 'th')}</tr>
        </thead>
        <tbody>
          {table.rows.map((row, place) => (
            <tr key={place}>{cells(row, 'td')}</tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

/** The lexer has decoded the numbered entities. Any entity may stand for an unseen character. */
function decode({ text, raw }: Tokens.Text): string {
  const decoded = text.replace(
    /&#?\w{1,32};/g,
    entity =>
      new DOMParser().parseFromString(`<p>${entity}`, 'text/html').body.textContent ?? entity
  );
  return decoded === raw ? decoded : reveal(decoded);
}
