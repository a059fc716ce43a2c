import type { Block } from '../view/blocks.js'
import { widthOf, wrap } from './columns.js'
import { visible } from './escape.js'

export interface Layout {
  /** Infinity leaves lines whole. */
  width: number
  /** Styles what is less important. */
  dim: (text: string) => string
}

const UNSTYLED: Layout = { width: Number.POSITIVE_INFINITY, dim: (text) => text }

/** Blocks as escaped lines of plain text. */
export function blockLines(blocks: Block[], indent: string, { width, dim }: Layout = UNSTYLED): string[] {
  return blocks.flatMap((block) => {
    switch (block.kind) {
      case 'text':
        return paragraph(block.label === undefined ? block.text : `${block.label}: ${block.text}`, indent, width)
      case 'command':
        return commandLines(`${indent}${block.label}:`, block.words, `${indent}  `, width)
      case 'listing':
        // The gutter keeps a workload's lines from passing for the report's own.
        return [
          ...(block.label === undefined
            ? paragraph(`${block.title}:`, indent, width).map((line) => dim(line))
            : paragraph(`${block.label}: ${block.title}:`, indent, width)),
          ...block.lines
            .flatMap((line) => paragraph(line, '', width - indent.length - 2))
            .map((line) => `${indent}${dim('│')} ${line}`),
        ]
      default:
        return block satisfies never
    }
  })
}

/** Escaped and wrapped text, with the lines after the first set further in. */
export function paragraph(text: string, indent: string, width: number): string[] {
  const line = indent + visible(text)
  if (widthOf(line) <= width) return [line]
  return wrap(visible(text), width - indent.length - 2).map((part, index) => indent + (index > 0 ? '  ' : '') + part)
}

/** Breaks only between words, with a backslash, so that the command can still be pasted. */
function commandLines(start: string, words: string[], indent: string, width: number): string[] {
  const lines: string[] = []
  let line = start
  for (const [index, word] of words.entries()) {
    const room = index === words.length - 1 ? width : width - 2
    if (index > 0 && widthOf(`${line} ${word}`) > room) {
      lines.push(`${line} \\`)
      line = indent + word
    } else {
      line += ` ${word}`
    }
  }
  return [...lines, line]
}
