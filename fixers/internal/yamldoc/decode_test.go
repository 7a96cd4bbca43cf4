package yamldoc

import "testing"

func TestDecodeFollowsJSONTagsAndAliases(t *testing.T) {
	root := Split("f.yaml", "base: &b {runAsUser: 7}\ncopy: *b\nwrong: {runAsUser: $UID}\n")[0].Root()
	var context struct {
		User int `json:"runAsUser"`
	}
	if err := root.Get("copy").Decode(&context); err != nil || context.User != 7 {
		t.Errorf("got %+v, %v", context, err)
	}
	if err := root.Get("absent").Decode(&context); err != nil || context.User != 7 {
		t.Errorf("an absent node gave %+v, %v", context, err)
	}
	if root.Get("wrong").Decode(&context) == nil {
		t.Error("a placeholder passed for a number")
	}
}
