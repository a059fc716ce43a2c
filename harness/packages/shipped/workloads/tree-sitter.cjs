// Grammars are packages of their own, so this uses only what a parser does without one.
const Parser = require('tree-sitter')

const range = {
  startIndex: 2,
  endIndex: 6,
  startPosition: { row: 0, column: 2 },
  endPosition: { row: 0, column: 6 },
}

module.exports = () => {
  const parser = new Parser()
  parser.parse('[ kite ]', null, { includedRanges: [range] })
  const ranges = parser.getIncludedRanges()
  parser.reset()
  return JSON.stringify(ranges)
}
