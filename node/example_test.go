package node_test

import (
	"context"
	"fmt"
	"log"
	"log/slog"
	"os"

	"github.com/gridinfo/gridinfo/directory"
	"github.com/gridinfo/gridinfo/grip"
	"github.com/gridinfo/gridinfo/gris"
	"github.com/gridinfo/gridinfo/node"
)

// A program embeds a server to publish its own state over LDAP.
func ExampleStart() {
	data, err := os.MkdirTemp("", "gridinfo")
	if err != nil {
		log.Panic(err)
	}
	defer os.RemoveAll(data)

	queue := gris.ProviderFunc(func(_ context.Context, out *directory.Edition) error {
		draft := directory.Draft{DN: "cn=render,o=grid"}
		draft.Add("objectClass", "device")
		draft.Add("cn", "render")
		draft.Add("description", "12 frames to go")
		return out.Add(&draft)
	})
	server, err := node.Start(node.Config{Listen: "127.0.0.1:0", Data: data}, node.Options{
		Logger:  slog.New(slog.DiscardHandler),
		Sources: []gris.SourceOptions{{Name: "queue", Provider: queue}},
	})
	if err != nil {
		log.Panic(err)
	}
	ctx := context.Background()
	defer func() { _ = server.Shutdown(ctx) }()

	// Any LDAP client would do.
	client := grip.NewClient(server.Schema(), server.Address())
	defer client.Close()
	base, _ := directory.ParseDN(server.Schema(), "cn=render,o=grid")
	var answer directory.Answer
	if err := client.Search(ctx, &directory.Query{Base: base}, &answer); err != nil {
		log.Panic(err)
	}
	fmt.Println(answer.Found[0].Value("description"))
	// Output: 12 frames to go
}
