package policy

func (p *Policy) Engine() *Engine { return p.engine }
