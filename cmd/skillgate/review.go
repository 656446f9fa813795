package main

type reviewCommand struct{}
