package kernel

import (
	"reflect"
	"testing"
)

// Every field is set by reflection, so that one added later cannot be left out of the order.
func TestOrderSurvivesEncoding(t *testing.T) {
	var sent order
	for _, part := range []reflect.Value{reflect.ValueOf(&sent.Plan).Elem(), reflect.ValueOf(&sent.Program).Elem()} {
		for field, value := range part.Fields() {
			switch value.Kind() {
			case reflect.Bool:
				value.SetBool(true)
			case reflect.Int:
				value.SetInt(7)
			case reflect.String:
				value.SetString(field.Name)
			default:
				value.Set(reflect.ValueOf([]string{field.Name, "", "\xff\n"}))
			}
		}
	}
	text, err := sent.encode()
	if err != nil {
		t.Fatal(err)
	}
	if received, err := decode(text); err != nil || !reflect.DeepEqual(received, sent) {
		t.Errorf("sent %+v, received %+v, %v", sent, received, err)
	}
	for end := range len(text) {
		if _, err := decode(text[:end]); err == nil {
			t.Errorf("an order that was cut at byte %d was accepted", end)
		}
	}
	sent.Env = []string{"A=\x00"}
	if _, err := sent.encode(); err == nil {
		t.Error("a NUL byte was accepted")
	}
}
