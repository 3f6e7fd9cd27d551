/** Loaded on demand, with the Markdown parser. */
import React, { memo, useMemo, type ReactNode } from 'react';

import { asPlace, FileOpener } from '../../paths';
import { Code } from '../Code';
import { FilePicture } from '../Figures';
import { FileLink, WithFileLinks } from '../FileLink';
import { LongText } from '../LongText';
import { Formula } from './Formula';
import { parse, textOf, WEB_ADDRESS, type Block, type Node } from './parse';

export { Formula, parse };

export function Parsed({ source, exact }: { source: string; exact?: boolean }): JSX.Element {
  const blocks = useMemo(() => parse(source, exact), [source, exact]);
  if (!blocks) return <LongText text={source} className="ja-plain" />;
  return (
    <div className="ja-markdown">
      {blocks.map((block, place) => (
        <BlockView key={place} {...block} />
      ))}
    </div>
  );
}

/** While a reply streams, only its last block is drawn again, and those that may hold a link. */
const BlockView = memo(
  function BlockView({ nodes }: Block) {
    return <>{drawAll(nodes)}</>;
  },
  (before, after) => before.source === after.source && !after.source.includes('[')
);

function drawAll(nodes: Node[]): ReactNode {
  if (!nodes.length) return undefined;
  return nodes.map((node, place) => <React.Fragment key={place}>{draw(node)}</React.Fragment>);
}

function draw(node: Node): ReactNode {
  if (typeof node === 'string') return <WithFileLinks text={node} />;
  switch (node.kind) {
    case 'element':
      return React.createElement(node.tag, node.attributes, drawAll(node.children));
    case 'block of code':
      return <Code text={node.text} info={node.info} />;
    case 'code':
      return (
        <code>
          <FileLink place={asPlace(node.text)}>{node.text}</FileLink>
        </code>
      );
    case 'formula':
      return <Formula {...node} />;
    case 'checkbox':
      return /x/i.test(node.source) ? '☑ ' : '☐ ';
    case 'link':
      return <Link address={node.address}>{drawAll(node.children)}</Link>;
    case 'image':
      return <Image address={node.address} name={textOf(node.children) || node.address} />;
  }
}

/** One on the web is only a link: loading it would tell its host what the address holds. */
function Image({ address, name }: { address: string; name: string }): JSX.Element {
  const link = <Link address={address}>Image: {name}</Link>;
  if (WEB_ADDRESS.test(address)) return link;
  return (
    <>
      <FilePicture path={address} />
      <small>{link}</small>
    </>
  );
}

function Link({ address, children }: { address: string; children: ReactNode }): JSX.Element {
  // A link's text may itself read as a path.
  const plain = <FileOpener.Provider value={undefined}>{children ?? address}</FileOpener.Provider>;
  if (!WEB_ADDRESS.test(address)) {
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
