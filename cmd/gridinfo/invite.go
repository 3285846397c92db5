package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/gridinfo/gridinfo/grip"
	"github.com/gridinfo/gridinfo/grrp"
)

func inviteCommand() *cobra.Command {
	var server remote
	command := &cobra.Command{
		Use:   "invite INDEX-URL",
		Short: "Ask a server to register with an index",
		Long: `Ask the server at -H to join an index, given as ldap://host:port/SUFFIX. The
server decides by its --allow-join, and then registers until the invitation ends.`,
		Example: "  gridinfo invite -H ldap://cluster.example.org:2135 ldap://index.example.org:2135/Mds-Vo-name=site,o=grid",
		Args:    cobra.ExactArgs(1),
	}
	server.addFlags(command)
	life := command.Flags().Duration("for", grrp.MaxLife, "how long the invitation holds; 0 withdraws it")
	command.RunE = func(command *cobra.Command, args []string) error {
		index, err := grip.ParseURL(args[0])
		switch {
		case err != nil:
			return usageError{err}
		case index.DN == "":
			return usageError{errors.New("the URL must end with the index's suffix, such as /Mds-Vo-name=site,o=grid")}
		case *life < 0 || *life > grrp.MaxLife:
			return usageError{fmt.Errorf("--for is from 0 to %s; to join for good, use --register", grrp.MaxLife)}
		}
		return server.use(command.Context(), func(ctx context.Context, s session) error {
			if err := grrp.Invite(ctx, s.url, index, *life); err != nil {
				return err
			}
			outcome := "will register with " + index.String() + " until " + time.Now().Add(*life).Format(time.DateTime)
			if *life == 0 {
				outcome = "is no longer invited to " + index.String()
			}
			_, err := fmt.Fprintln(command.OutOrStdout(), s.url.Address(), outcome)
			return err
		})
	}
	return command
}
