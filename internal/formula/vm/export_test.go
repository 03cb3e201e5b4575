package vm

// SharesTape reports whether two programs were compiled as one.
func (p *Program) SharesTape(other *Program) bool { return p.tape == other.tape }
