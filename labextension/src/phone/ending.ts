/** The end of a reply as one line, of plain words and whole formulas. */
import type { Node } from '../views/chat/text/parse';

export type Run = string | Extract<Node, { kind: 'formula' }>;

const INLINE = ['strong', 'em', 'del'];

export function ending(nodes: Node[], length: number): Run[] {
  const kept: Run[] = [];
  let room = length;
  for (const run of runsOf(nodes).reverse()) {
    const size = typeof run === 'string' ? run.length : run.tex.length;
    if (size <= room) {
      kept.unshift(run);
      room -= size;
    } else if (typeof run === 'string') {
      return [run.slice(size - room).replace(/^\S{0,20} ?/, '…'), ...kept];
    } else {
      // A formula is shorter than its source, and may be all that there is to show.
      return kept.length ? ['…', ...kept] : [run];
    }
  }
  return kept;
}

function runsOf(nodes: Node[]): Run[] {
  const runs: Run[] = [''];
  for (const piece of nodes.flatMap(piecesOf)) {
    if (typeof piece !== 'string') runs.push(piece, '');
    else runs[runs.length - 1] += piece;
  }
  return runs
    .map((run, place) => {
      if (typeof run !== 'string') return run;
      const line = run.replace(/\s+/g, ' ');
      const started = place === 0 ? line.trimStart() : line;
      return place === runs.length - 1 ? started.trimEnd() : started;
    })
    .filter(Boolean);
}

function piecesOf(node: Node): Run[] {
  if (typeof node === 'string') return [node];
  switch (node.kind) {
    case 'element': {
      const pieces = node.children.flatMap(piecesOf);
      return INLINE.includes(node.tag) ? pieces : [' ', ...pieces, ' '];
    }
    case 'link':
    case 'image':
      return node.children.length ? node.children.flatMap(piecesOf) : [node.address];
    case 'block of code':
      return [` ${node.text} `];
    case 'code':
      return [node.text];
    case 'checkbox':
      return [];
    case 'formula':
      return [node];
  }
}
