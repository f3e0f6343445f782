// The page, the headings, and the front and back matter.

#import "elements.typ": *

#let get-heading-number(element) = if element.numbering != none { numbering(element.numbering, 0) }

#let numbered-title(element) = if element.numbering == none { element.body } else [#get-heading-number(element)#h(0.7em)#element.body]

#let part(numeral, title, lessons) = page(header: none, footer: none, {
  v(52mm)
  heading(level: 1, numbering: (..) => numeral, title)
  v(8mm)
  set text(12pt)
  context grid(columns: (2.2em, 1fr, auto), row-gutter: 1.1em, ..lessons.map(name => {
    let lesson = query(label(name)).first().value
    (text(primary, lesson.number), link(label(name), lesson.title), text(grey, get-page(name)))
  }).flatten())
})

#let is-chapter-start() = query(heading.where(level: 2)).any(
  element => element.location().page() == here().page(),
)

// The chapter on a left-hand page, and the section on a right-hand one.
#let running-head = context if not is-chapter-start() {
  set text(9.5pt, grey)
  let chapter = query(heading.where(level: 2).before(here())).last()
  let sections = query(heading.where(level: 3).after(chapter.location())).filter(
    element => element.location().page() <= here().page(),
  )
  let page-number = text(black, counter(page).display())
  if calc.even(here().page()) [#page-number #h(1fr) #emph(numbered-title(chapter))] else [
    #emph(numbered-title(sections.at(-1, default: chapter))) #h(1fr) #page-number
  ]
  v(-6pt)
  line(length: 100%, stroke: 0.4pt + luma(72%))
}

#let unnumbered-chapter(title, outlined: true) = {
  pagebreak(weak: true)
  heading(level: 2, outlined: outlined, title)
}

// The course in one picture: y, its projection on the column space, and the residual.
#let cover-illustration = box(width: 120mm, height: 72mm, {
  let (origin, foot, top) = ((26mm, 60mm), (84mm, 53mm), (84mm, 4mm))
  let pale = rgb("#a9d3ee")
  let arrow(from, to, colour, dash: none) = {
    let angle = calc.atan2((to.at(0) - from.at(0)) / 1mm, (to.at(1) - from.at(1)) / 1mm)
    let step-back(rotation, distance) = (
      to.at(0) - distance * calc.cos(angle + rotation), to.at(1) - distance * calc.sin(angle + rotation),
    )
    place(line(start: from, end: step-back(0deg, 3mm), stroke: (paint: colour, thickness: 1.5pt, dash: dash)))
    place(polygon(fill: colour, to, step-back(17deg, 4mm), step-back(-17deg, 4mm)))
  }
  let draw-label(x, y, colour, body) = place(dx: x, dy: y, text(17pt, colour, body))
  place(polygon(
    fill: primary.lighten(10%), stroke: 0.5pt + primary.lighten(40%),
    (0mm, 70mm), (28mm, 41mm), (120mm, 41mm), (92mm, 70mm),
  ))
  place(curve(
    stroke: 0.6pt + white,
    curve.move((80mm, 53.5mm)), curve.line((80mm, 49.3mm)), curve.line((84mm, 48.8mm)),
  ))
  arrow(origin, top, white)
  arrow(origin, foot, rgb("#f5b54a"))
  arrow(foot, top, pale, dash: "dashed")
  draw-label(50mm, 24mm, white, $y$)
  draw-label(54mm, 60mm, rgb("#f5b54a"), $H y$)
  draw-label(87mm, 24mm, pale, $M y$)
})

#let front-matter(version, name, title, instructor) = {
  page(fill: primary, header: none, footer: none, margin: 26mm, {
    set text(white)
    set par(justify: false)
    v(14mm)
    text(15pt, spaced-caps(name))
    v(2mm)
    par(leading: 19pt, text(42pt, hyphenate: false, title))
    v(1mm)
    text(15pt, emph[A course with machine-checked proofs])
    if instructor != "" { block(above: 9mm, text(15pt, instructor)) }
    v(1fr)
    align(center, cover-illustration)
    v(1fr)
    text(12pt, spaced-caps[Derived · Simulated · Computed · Practised])
  })
  page(header: none, footer: none, align(bottom, text(9.5pt, grey)[
    hatmatrix, version #version. The text and code are under the MIT licence. Each data set keeps
    its own terms, and is credited in the course's `data` directory.

    Made from the course's notebooks, and set by Typst in Libertinus Serif, New Computer Modern
    Math and DejaVu Sans Mono.
  ]))
  unnumbered-chapter(outlined: false)[Contents]
  outline(title: none, depth: 3)
  unnumbered-chapter[How to read this book]
  include "preface.typ"
}

#let theorem-list = context {
  set par(justify: false, leading: 0.45em)
  for statement in query(<theorem>).map(entry => entry.value) {
    let dots = box(width: 1fr, inset: (left: 0.3em), repeat(gap: 0.3em, text(grey)[.]))
    block(spacing: 0.6em, breakable: false, link(label(statement.name), grid(
      columns: (2.9em, 1fr, 2em), align: (left, left, right + bottom),
      text(primary, statement.name.split().last()), statement.title + dots, get-page(statement.name),
    )))
  }
}

// Typst curls quotation marks in markup, but not in strings.
#let curl-apostrophes(name) = name.replace("'", "’")

#let glossary(introduction, ..entries) = {
  unnumbered-chapter[Glossary]
  introduction
  set text(9pt)
  set par(justify: false, leading: 0.5em, spacing: 0.8em, hanging-indent: 1em)
  columns(2, gutter: 7mm, for (name, synonyms, definition, lessons) in entries.pos() {
    block(breakable: false, spacing: 0.85em, par[#strong(curl-apostrophes(name))#if synonyms != "" [ (#emph(curl-apostrophes(synonyms)))]. #definition #lessons])
  })
}

// Two pages, in the book and as a PDF of its own.
#let formula-sheet(body) = page(margin: (top: 23mm, bottom: 21mm, inside: 27mm, outside: 23.5mm), {
  {
    show heading: it => block(below: 3mm, text(20pt, primary, weight: "regular", it.body))
    heading(level: 2)[Formula sheet]
  }
  set text(9pt)
  set par(justify: false, leading: 0.55em, spacing: 0.8em)
  show math.equation: box
  show par: block.with(sticky: true, spacing: 0.8em) // a section's conditions stay with its first formula
  show list: it => for item in it.children {
    set par(hanging-indent: 1em)
    // The inset holds the theorem's number.
    block(width: 100%, inset: (right: 2.1em), breakable: false, spacing: 0.95em, item.body + parbreak())
  }
  show heading.where(level: 4): it => block(above: 1.4em, below: 0.65em, sticky: true, text(10.5pt, primary, it.body))
  show regex("Theorem\u{00a0}"): none
  columns(2, gutter: 5mm, body)
})

#let standalone-formula-sheet(name, body) = {
  set document(title: name + ": formula sheet")
  set page(width: 7.5in, height: 10in, footer: text(8.5pt, grey)[#name. The numbers on the right are the course's theorems.])
  set text(font: "Libertinus Serif", lang: "en", region: "GB")
  body
}

#let further-reading(body) = {
  unnumbered-chapter[Further reading]
  set par(justify: false)
  show link: set text(primary)
  body
}

// Each entry is (initial, heading, term, sections). A heading other than its term is a synonym.
#let index(entries) = context {
  set text(9pt)
  set par(justify: false, hanging-indent: 1em, spacing: 0.5em, leading: 0.45em)
  // A theorem's title is printed again in the list of theorems, so the first marker counts.
  let markers = query(<term>).rev().map(marker => (marker.value, marker.location())).to-dict()
  let previous-initial = none
  for (initial, heading, term, sections) in entries {
    if previous-initial not in (none, initial) { v(0.6em) }
    previous-initial = initial
    let locations = sections.map(section => {
      let marker = markers.at(term + "|" + section, default: none)
      if marker == none { locate(label(section)) } else { marker }
    })
    let pages = locations.sorted(key: location => location.page()).map(location => {
      let weight = if locations.len() > 1 and location == locations.first() { "bold" } else { "regular" }
      link(location, text(primary, weight: weight, str(location.page())))
    })
    par[#curl-apostrophes(heading)#if heading != term [ #text(grey)[(#curl-apostrophes(term))]], #pages.join[, ]]
  }
}

#let book(version, name, title, instructor, lessons, hints, solutions, reference, index-entries) = {
  set document(title: title, author: if instructor == "" { name } else { instructor })
  set page(
    width: 7.5in, height: 10in, margin: (inside: 27mm, outside: 23.5mm, top: 25mm, bottom: 23mm),
    numbering: "i", header: running-head,
    footer: context if is-chapter-start() { align(center, text(9.5pt, counter(page).display())) },
  )
  set text(11pt, font: "Libertinus Serif", lang: "en", region: "GB")
  set smartquote(quotes: (single: "‘’", double: "“”"))
  set par(justify: true, leading: 0.6em, spacing: 1.05em)
  set list(indent: 0.6em, spacing: 0.7em, marker: text(primary)[•])
  set enum(indent: 0.4em, spacing: 0.7em)
  set math.mat(column-gap: 0.9em, row-gap: 0.35em)
  show math.equation: set text(0.97em)
  show raw: set text(font: mono)

  show heading: set par(justify: false)
  show heading: set text(primary, weight: "regular", hyphenate: false)
  show heading.where(level: 1): it => {
    block(text(14pt, grey, spaced-caps[Part #get-heading-number(it)]))
    block(above: 7mm, text(32pt, it.body))
    line(length: 100%, stroke: 0.8pt + primary)
  }
  show heading.where(level: 2): it => block(width: 100%, inset: (top: 14mm), below: 9mm, {
    if it.numbering != none { block(text(13pt, grey, spaced-caps[#it.supplement #get-heading-number(it)])) }
    block(above: 5mm, below: 5mm, par(leading: 13pt, text(26pt, it.body)))
    line(length: 100%, stroke: 0.8pt + primary)
  })
  show heading.where(level: 3): it => block(above: 1.7em, below: 0.85em, sticky: true, text(
    13.5pt, weight: "semibold", numbered-title(it),
  ))
  show heading.where(level: 4): set text(11.5pt, weight: "semibold", style: "italic")

  show outline.entry: it => {
    let (element, dots) = (it.element, box(width: 1fr, inset: (x: 0.4em), repeat(gap: 0.45em)[.]))
    let row(..style, body) = block(width: 100%, ..style, link(element.location(), body))
    if it.level == 1 {
      row(above: 2em, sticky: true, text(12.5pt, primary, spaced-caps[Part #it.prefix() #h(0.5em) #element.body]))
    } else if it.level == 2 {
      row(above: 1.1em, below: 0.6em, sticky: element.numbering != none, text(
        weight: "semibold", [#box(width: 2em, it.prefix())#element.body #h(1fr) #it.page()],
      ))
    } else {
      row(spacing: 0.5em, inset: (left: 2em), text(
        10pt, [#box(width: 2.9em, text(grey, it.prefix()))#element.body#text(grey, dots)#it.page()],
      ))
    }
  }

  front-matter(version, name, title, instructor)
  pagebreak(weak: true)
  set page(numbering: "1")
  // Arabic numbers run on from the roman ones, so that a page's number is its index in the file.
  lessons

  set text(10pt)
  unnumbered-chapter[Hints]
  hints
  unnumbered-chapter[Solutions]
  solutions
  reference
  unnumbered-chapter[Theorems and results]
  columns(2, gutter: 8mm, theorem-list)
  unnumbered-chapter[Index]
  [Of several pages, the one in bold has the main treatment. A synonym is followed by the glossary's term.]
  columns(3, gutter: 5mm, index(index-entries))
}
