/** Filters and keys. Without it the page still shows everything. */
export const SCRIPT = `
const form = document.querySelector('form')
const cells = [...document.querySelectorAll('details')]
const links = [...document.querySelectorAll('.grids a')]

function filter() {
  const { search, ...axes } = Object.fromEntries(new FormData(form))
  for (const cell of cells) {
    const isOnAxes = Object.entries(axes).every(([name, value]) => value === '' || cell.dataset[name] === value)
    cell.hidden = !isOnAxes || (search !== '' && !cell.textContent.toLowerCase().includes(search.toLowerCase()))
  }
  for (const link of links) link.hidden = document.getElementById(link.hash.slice(1)).hidden
  for (const part of document.querySelectorAll('.grids tbody tr, .grids .scroll')) {
    part.hidden = part.querySelector('a:not([hidden])') === null
  }
  form.querySelector('output').value = cells.filter((cell) => !cell.hidden).length + ' of ' + cells.length + ' shown'
}

function reveal(hash) {
  const cell = document.getElementById(hash.slice(1))
  if (!cells.includes(cell)) return
  if (cell.hidden) {
    form.reset()
    filter()
  }
  cell.open = true
  cell.querySelector('summary').focus()
  cell.scrollIntoView()
}

function neighbour(link, key) {
  const place = link.parentElement
  const across = [...place.parentElement.cells]
  const down = [...place.closest('tbody').rows].map((row) => row.cells[place.cellIndex])
  const line = { ArrowRight: across, ArrowLeft: [...across].reverse(), ArrowDown: down, ArrowUp: [...down].reverse() }[key] ?? []
  return line.slice(line.indexOf(place) + 1).map((next) => next.querySelector('a:not([hidden])')).find(Boolean)
}

form.hidden = false
form.addEventListener('input', filter)
form.addEventListener('submit', (event) => event.preventDefault())
document.addEventListener('click', (event) => {
  const link = event.target.closest('a[href^="#cell-"]')
  if (link === null) return
  event.preventDefault()
  location.hash = link.hash
  reveal(link.hash)
})
document.addEventListener('keydown', (event) => {
  if (event.altKey || event.ctrlKey || event.metaKey) return
  const next = links.includes(event.target) ? neighbour(event.target, event.key) : undefined
  const cell = event.key === 'Escape' ? event.target.closest('details') : null
  const target = next ?? links.find((link) => cell !== null && link.hash === '#' + cell.id)
  if (target === undefined) return
  event.preventDefault()
  target.focus()
})
addEventListener('hashchange', () => reveal(location.hash))
filter()
reveal(location.hash)
`
