package main

import (
	"encoding/json"
	"os"

	"github.com/urfave/cli/v2"

	"github.com/shellguard/shellguard/internal/config"
)

func schemaCommand() *cli.Command {
	return &cli.Command{
		Name:  "schema",
		Usage: "print the JSON Schema of a policy file, for your editor",
		Description: "Save it, and name it in the policy's first line: #:schema ./shellguard.schema.json\n\n" +
			"Example:\n  shellguard schema > shellguard.schema.json",
		Action: printSchema,
	}
}

func printSchema(c *cli.Context) error {
	if err := noOperands(c); err != nil {
		return err
	}
	encoder := json.NewEncoder(os.Stdout)
	encoder.SetIndent("", "  ")
	return encoder.Encode(config.FileSchema())
}
