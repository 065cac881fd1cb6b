package gate

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
)

// readFinalColons corrects the library, which takes the a: in [a:] and {a:} for text.
// To PyYAML, and to the standard, it is a key with no value.
func readFinalColons(n *yaml.Node) error {
	for i, member := range n.Content {
		if err := readFinalColons(member); err != nil {
			return err
		}
		isBare := member.Kind == yaml.ScalarNode && member.Style&(quotedStyles|blockStyles) == 0
		if n.Style&yaml.FlowStyle == 0 || !isBare || !strings.HasSuffix(member.Value, ":") {
			continue
		}
		isKey := n.Kind == yaml.MappingNode && i%2 == 0
		switch {
		case n.Kind == yaml.SequenceNode:
			null := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null", Line: member.Line}
			n.Content[i] = &yaml.Node{Kind: yaml.MappingNode, Tag: "!!map", Style: yaml.FlowStyle, Line: member.Line, Content: []*yaml.Node{member, null}}
		case isKey && n.Content[i+1].Value != "": // {a:: 1}
			continue
		case !isKey || !beginsRightAfter(n.Content[i+1], member):
			return fmt.Errorf("line %d: loaders disagree on the colon that ends %s; put quotes round the text", member.Line, quote(member.Value))
		}
		member.Value = strings.TrimSuffix(member.Value, ":")
	}
	return nil
}

// beginsRightAfter tells the value in {a:} from that in {a:: }.
func beginsRightAfter(value, key *yaml.Node) bool {
	return value.Line == key.Line && value.Column == key.Column+utf8.RuneCountInString(key.Value)
}
