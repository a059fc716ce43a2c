/**
 * A Markdown table whose columns line up, to read in a terminal and to paste into the manual.
 * @param {string[]} titles
 * @param {string[][]} rows
 */
export function table(titles, rows) {
  const widths = titles.map((title, column) =>
    Math.max(3, title.length, ...rows.map((row) => row[column]?.length ?? 0)),
  )
  return [titles, widths.map((width) => '-'.repeat(width)), ...rows]
    .map((row) => `| ${widths.map((width, column) => (row[column] ?? '').padEnd(width)).join(' | ')} |`)
    .join('\n')
}
