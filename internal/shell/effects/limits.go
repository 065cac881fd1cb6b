package effects

import "github.com/shellguard/shellguard/parser"

// The budgets of one walk. Work is in units of roughly a quarter microsecond.
const (
	maxWorlds     = 16
	maxChoices    = 32
	maxBraceWords = 20_000
	maxGlobNames  = 500_000 // read from the file system
	maxEffects    = 200_000 // runs, accesses and problems, which are what takes memory

	// A loop over real files may take longer than one that the text alone makes long,
	// so each name that is listed adds to the budget. The most must fit in a hook's deadline.
	baseWork    = 2_000_000
	workPerName = 1_000
	maxWork     = 10_000_000

	statementWork = 20
	wordWork      = 4
	accessWork    = 8
)

// A limit is the panic that ends a walk early. [Walk] reports it as OverLimit.
type limit string

const (
	tooMuchWork limit = "following the command's loops, branches and expansions " +
		"takes more than the limit of 100,000 steps (up to 500,000 for globs over many files)"
	tooManyEffects limit = "the command starts more programs and opens more paths than the limit of 200,000"
	tooDeep        limit = "the command's functions, wrappers and shells are nested deeper than the limit of 100 levels"
	tooManyBraces  limit = "braces expand to more words than the limit of 20,000"
	tooManyNames   limit = "the command's globs look at more names than the limit of 500,000"
)

// spend counts work, and ends the walk when the budget is gone.
func (w *walker) spend(work int) {
	w.work += work
	if w.work > min(baseWork+workPerName*w.Tree.namesRead, maxWork) {
		panic(tooMuchWork)
	}
	if len(w.Runs)+len(w.Accesses)+len(w.Problems) > maxEffects {
		panic(tooManyEffects)
	}
}

// nest counts one more function, wrapper or shell, until the result is called.
func (w *walker) nest() (leave func()) {
	w.depth++
	if w.depth > parser.MaxDepth {
		panic(tooDeep)
	}
	return func() { w.depth-- }
}
