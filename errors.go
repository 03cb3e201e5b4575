package langevin

import (
	"github.com/langevin/langevin/internal/option"
	"github.com/langevin/langevin/internal/store/checkpoint"
)

// OptionError says that an option's value cannot be used, in any package of this module.
// Its field Option is the option's name, such as "Beta", and Err is the cause.
type OptionError = option.Error

// CheckpointError says that a checkpoint cannot be used: it is damaged, too new or of another job,
// or it cannot be read or saved. Its field Err is the cause.
type CheckpointError = checkpoint.Error
