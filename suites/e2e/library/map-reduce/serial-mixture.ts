// The expectation step as a textbook gives it. It shares no code and no method with the kernels: Gaussian
// elimination in place of Cholesky, plain densities in place of logarithms, and two passes in place of one.

const total = (values) => values.reduce((sum, value) => sum + value, 0)

function density(point, { mean, covariance }) {
  const lines = covariance.map((line, i) => [...line, point[i] - mean[i]])
  let determinant = 1
  for (const pivot of lines.keys()) {
    determinant *= lines[pivot][pivot]
    const unit = lines[pivot].map((value) => value / lines[pivot][pivot])
    for (const [i, line] of lines.entries())
      lines[i] = i === pivot ? unit : line.map((x, j) => x - line[pivot] * unit[j])
  }
  const distance = total(lines.map((line, i) => line.at(-1) * (point[i] - mean[i])))
  return Math.exp(-distance / 2) / Math.sqrt((2 * Math.PI) ** point.length * determinant)
}

export function serialStep(points, model) {
  const joint = points.map((point) => model.map((component) => component.weight * density(point, component)))
  const responsibilities = joint.map((row) => row.map((value) => value / total(row)))
  const statistics = model.map((component, k) => {
    const weighted = (of) => total(points.map((point, row) => responsibilities[row][k] * of(point)))
    const count = weighted(() => 1)
    const mean = component.mean.map((_, i) => weighted((point) => point[i]) / count)
    const scatter = mean.map((a, i) => mean.map((b, j) => weighted((point) => (point[i] - a) * (point[j] - b))))
    return { count, mean, scatter }
  })
  return { logLikelihood: total(joint.map((row) => Math.log(total(row)))), statistics, responsibilities }
}
